# compiled: forest
"""The pointer fields of a program, and which of them make the better tree edges.

Any order is sound. Under a bad one, such as `parent` before `left`, the cut-points that cannot be
hidden grow without bound, and the analysis starts again with another.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from heapwright.automata.bits import members
from heapwright.engines.forest.boxes import FRAME, Layout
from heapwright.engines.forest.ghosts import ENTRY
from heapwright.forms.types import STRUCT
from heapwright.semantics.memory import cell_key, key_offset

#: The rank of a ghost field, which is no part of the heap.
NEVER: Final = 1 << 40
_STEP: Final = 1 << 30


class Selectors:
    """A selector is a key in a kind of block. A set of selectors is an integer."""

    def __init__(self, pointer_size: int) -> None:
        self.fields: list[tuple[int, int]] = []
        self.real = 0  #: those that are no ghosts
        #: A heap has too many cut-points if a box has more ports, or if more trees have no variable.
        self.most_ports = 6
        self.most_nameless = 2
        self._pointer = cell_key(0, pointer_size, False)
        self._kinds: dict[Hashable, int] = {}
        self._bits: dict[tuple[int, int], int] = {}
        self._ranks: list[int] = []
        self._best: dict[int, int] = {}

    def kind(self, type: Hashable) -> int:
        return self._kinds.setdefault(type, len(self._kinds))

    def bit(self, layout: Layout, key: int) -> int:
        kind = layout.kind
        if (kind, key) not in self._bits:
            self._bits[kind, key] = 1 << len(self.fields)
            self.real |= int(key >= 0) << len(self.fields)
            self.fields.append((kind, key))
            self._ranks.append(_first_rank(layout, key))
        return self._bits[kind, key]

    def has_ghosts(self) -> bool:
        return self.real.bit_count() < len(self.fields)

    def is_null(self, constant: tuple[int, object]) -> bool:
        key = constant[0]
        return constant[1] == 0 and (key & 63 == self._pointer if key >= 0 else key != ENTRY)

    def best(self, selectors: int) -> int:
        """The number of the best of them."""
        number = self._best.get(selectors)
        if number is None:
            number = self._best[selectors] = min([(self._ranks[n], n) for n in members(selectors)])[1]
        return number

    def rank(self, selectors: int) -> int:
        """Lower is better."""
        return self._ranks[self.best(selectors)]

    def mirrors(self, selectors: int, back: int) -> bool:
        """Whether pointers that are answered by `back` are themselves the way back, as `prev` is."""
        one, other = self.best(selectors), self.best(back)
        return self._ranks[other] < self._ranks[one] and self.fields[one][0] == self.fields[other][0]

    def order(self) -> list[int]:
        """The numbers of the real selectors, best first."""
        return [
            entry[1] for entry in sorted([(self._ranks[number], number) for number in members(self.real)])
        ]

    def rank_as(self, order: list[int]) -> None:
        for place, number in enumerate(order):
            self._ranks[number] = place - len(order)
        self._best = {}

    def allow(self, ports: int, nameless: int) -> None:
        self.most_ports = max(self.most_ports, ports)
        self.most_nameless = max(self.most_nameless, nameless)


def _first_rank(layout: Layout, key: int) -> int:
    """Frames lead, then links between cells of one type, and then the rest, each by their offsets."""
    if key < 0:
        return NEVER
    if layout.storage == FRAME:
        return key - _STEP
    type = layout.type
    fields = type.scalars() if type is not None and type.kind == STRUCT else []
    is_link = any(field.offset == key_offset(key) and field.type.target is type for field in fields)
    return key if is_link else key + _STEP
