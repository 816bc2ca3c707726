"""What is known before one command, and how that is joined where paths meet."""

from __future__ import annotations

from heapwright.clients.provenance.values import (
    MOST_ORIGINS,
    NONE,
    joined,
)
from heapwright.clients.usage import (
    Origin,
    Value,
)


class Facts:
    """What holds before a command."""

    def __init__(self, values: dict[object, Value], written: dict[int, int]) -> None:
        self.values = values  #: by register, or by the register and offset of a variable in memory
        self.written = written  #: on some path, through each parameter
        self.sure: dict[int, int] = {}  #: on every path
        self.accessed: frozenset[Origin] = frozenset()

    def copy(self) -> Facts:
        twin = Facts(self.values.copy(), self.written.copy())
        twin.accessed, twin.sure = self.accessed, self.sure.copy()
        return twin

    def absorb(self, other: Facts) -> bool:
        has_changed = False
        for place, value in other.values.items():
            own = self.values.get(place, NONE)
            if not value <= own and len(own) < MOST_ORIGINS and (both := joined(own, value)) != own:
                self.values[place], has_changed = both, True
        for parameter, mask in other.written.items():
            if mask & ~self.written.get(parameter, 0):
                self.written[parameter], has_changed = mask | self.written.get(parameter, 0), True
        for parameter, mask in self.sure.items():
            if mask & ~other.sure.get(parameter, 0):
                self.sure[parameter], has_changed = mask & other.sure.get(parameter, 0), True
        has_changed |= not other.accessed <= self.accessed
        self.accessed |= other.accessed
        return has_changed
