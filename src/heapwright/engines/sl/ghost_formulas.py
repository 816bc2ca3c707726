"""What the ghost cells of balanced trees and of counted objects say, as parts of a formula.

A cell of a state and the root of a rule keep the same ghosts, so one reader serves both. For the left link of
an AVL node it gives `height(x) == height(x->left) + 1`, and for a counted object `x->refs == holders(x)`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.heights import BLACK, OWN_LEVEL, STORED, Measure, drop_range
from heapwright.engines.sl.sharing import SURPLUS
from heapwright.forms.types import Type
from heapwright.semantics.memory import DROP, LEVEL, SHARES, ghost_key, ghost_kind, ghost_place

_TAG = ghost_key(DROP, 1)


class Ghosts:
    """Of the cell called `name`. `place` names the member with a key, as in `x->left`."""

    def __init__(
        self,
        analysis: Analysis,
        type: Type | None,
        cells: Mapping[int, object],
        name: str,
        place: Callable[[int], str],
    ) -> None:
        self._measure, self._counters = analysis.precision.measure, analysis.precision.counters
        self._type, self._cells, self._name, self._place = type, cells, name, place

    def tag(self, key: int) -> int:
        """The low bits that are set in the pointer with this key, and are kept apart from it."""
        bits = self._cells.get(_TAG)
        return bits if isinstance(bits, int) and key == self._measured_key() else 0

    def _measured_key(self) -> int:
        return -1 if self._measure is None else self._measure.key + self._measure.shift(self._type)

    def numbers(self) -> list[tuple[str, object]]:
        """Each ghost that is a number by itself, with the term for it."""
        found = []
        for key, value in self._cells.items():
            if key == ghost_key(SHARES):
                found.append((f"holders({self._name})", value))
            elif self._measure is not None and key == OWN_LEVEL:
                found.append((_level(self._measure, self._name), value))
            elif self._measure is not None and ghost_kind(key) == LEVEL and ghost_place(key) > 1:
                found.append((_level(self._measure, self._place(ghost_place(key))), value))
        return found

    def relations(self) -> list[str]:
        """How the node's level differs from its children's, and how the count differs from the holders."""
        found, surplus = [], self._cells.get(SURPLUS)
        for key in sorted(self._cells, reverse=True):
            if self._measure is not None and ghost_kind(key) == DROP and key != _TAG:
                found.append(self._drop(self._measure, ghost_place(key), *drop_range(self._cells[key])))
        if isinstance(surplus, int) and self._type is not None:
            holders = _plus(f"holders({self._name})", surplus)
            found.append(f"{self._place(self._counters[self._type])} == {holders}")
        return found

    def _drop(self, measure: Measure, key: int, low: int, high: int) -> str:
        own, below = _level(measure, self._name), _level(measure, self._place(key))
        if measure.kind == STORED and key == self._measured_key():
            return f"{self._place(key)} == {_plus(own, -low)}"
        if low == high:
            return f"{own} == {_plus(below, low)}"
        return f"{_plus(below, low)} <= {own} <= {_plus(below, high)}"


def _level(measure: Measure, node: str) -> str:
    return f"{'black_height' if measure.kind == BLACK else 'height'}({node})"


def _plus(term: str, amount: int) -> str:
    return f"{term} {'+' if amount > 0 else '-'} {abs(amount)}" if amount else term
