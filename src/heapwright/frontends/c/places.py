"""What an lvalue stands for: a register or a range of memory, with the bounds that an access must keep."""

from __future__ import annotations

from heapwright.forms.expressions import Constant, Expression
from heapwright.forms.types import INT, Type

NO_VALUE = Constant(0, INT)


class Place:
    """A register, or else the object at `offset` bytes from `base`."""

    def __init__(self, type: Type, base: Expression, offset: int = 0, is_register: bool = False) -> None:
        self.type = type
        self.base = base
        self.offset = offset
        self.is_register = is_register
        self.owner: Type | None = None
        self.path = ""
        self.bits: tuple[int, int] | None = None
        #: Whether it may reach to the end of its block, as the last array of a struct may by custom.
        self.is_last = False
        #: Those on the way here, each with the length of its array. They guard a direct access.
        self.indices: list[tuple[Expression, Expression]] = []
        #: Likewise into last arrays. Beyond the length, the block decides whether the array runs on.
        self.overruns: tuple[tuple[Expression, Expression], ...] = ()
        #: In an array member: the address with that array's bounds, and an offset. It guards other accesses.
        self.bounded: tuple[Expression, int] | None = None

    def part(self, type: Type, offset: int, step: str) -> Place:
        inner = Place(type, self.base, self.offset + offset)
        inner.owner = self.owner or self.type
        inner.path = self.path + ("." if self.path and step[:1] not in ("", "[") else "") + step
        inner.indices, inner.overruns = self.indices, self.overruns
        if self.bounded is not None:
            inner.bounded = (self.bounded[0], self.bounded[1] + offset)
        return inner
