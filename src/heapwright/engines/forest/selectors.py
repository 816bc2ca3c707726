# compiled: forest
"""The pointer fields of a program, and which of them make the better tree edges.

Any order is sound. Under a bad one, such as `parent` before `left`, the cut-points that cannot be
hidden grow without bound, and the analysis starts again with another.
"""

from __future__ import annotations

from typing import Final

from heapwright.automata.bits import members
from heapwright.concrete.memory import cell_key, key_offset
from heapwright.engines.forest.boxes import Layout
from heapwright.engines.forest.ghosts import ENTRY
from heapwright.forms.types import STRUCT, Type

#: The rank of a ghost field, which is no part of the heap.
NEVER: Final = 1 << 40
_FOREIGN: Final = 1 << 28
_PROMOTION: Final = 1 << 30


class Tangled(Exception):
    """A heap has too many cut-points."""


class Selectors:
    """A selector is a key in a kind of block. A set of selectors is an integer."""

    def __init__(self, pointer_size: int) -> None:
        self.fields: list[tuple[int, int]] = []
        self.real = 0  #: those that are no ghosts
        self.tangle: list[
            int
        ] = []  #: in the last heap that was tangled, the pointers that were no tree edges
        self._pointer = cell_key(0, pointer_size, False)
        self._kinds: dict[object, int] = {}
        self._bits: dict[tuple[int, int], int] = {}
        self._ranks: list[int] = []
        self._best: dict[int, int] = {}
        self._promoted: list[int] = []

    def kind(self, type: object) -> int:
        return self._kinds.setdefault(type, len(self._kinds))

    def bit(self, layout: Layout, key: int) -> int:
        kind = layout.kind
        if (kind, key) not in self._bits:
            self._bits[kind, key] = 1 << len(self.fields)
            self.real |= int(key >= 0) << len(self.fields)
            self.fields.append((kind, key))
            self._ranks.append(
                NEVER if key < 0 else key if _is_recursive(layout.type, key) else key + _FOREIGN
            )
        return self._bits[kind, key]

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
        """Lower is better. At first, links between cells of one type lead, in the order of their offsets."""
        return self._ranks[self.best(selectors)]

    def mirrors(self, selectors: int, back: int) -> bool:
        """Whether pointers that are answered by `back` are themselves the way back, as `prev` is."""
        one, other = self.best(selectors), self.best(back)
        return self._ranks[other] < self._ranks[one] and self.fields[one][0] == self.fields[other][0]

    def promote(self) -> bool:
        """Puts first the selector that made the most cut-points, unless each has had its turn."""
        counts: dict[int, int] = {}
        for selectors in self.tangle:
            for number in members(selectors):
                if number not in self._promoted and self._ranks[number] < NEVER:
                    counts[number] = counts.get(number, 0) + 1
        if not counts:
            return False
        number = max([(count, number) for number, count in counts.items()])[1]
        self._promoted.append(number)
        self._ranks[number] -= _PROMOTION * len(self._promoted)
        self._best = {}
        return True


def _is_recursive(type: Type | None, key: int) -> bool:
    if type is None or type.kind != STRUCT:
        return False
    return any(field.offset == key_offset(key) and field.type.target is type for field in type.scalars())
