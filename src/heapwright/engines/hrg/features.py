"""Decides the tests of `contracts.patterns` on one pattern, in Kleene's logic.

A hyperedge keeps the set of its cells' patterns. "Each key is at most the next one" holds of the hyperedge if
each of those patterns says so. An answer of None means that the pattern leaves it open.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from heapwright.contracts.patterns import CONSTANT, KEPT, OLD_CONSTANT, ORDER, Feature
from heapwright.engines.hrg.labelling import ORIGIN, WAS_ROOT, WRITTEN, Labeller
from heapwright.engines.hrg.palette import Pattern
from heapwright.forms.obligation import evaluate
from heapwright.forms.types import Type
from heapwright.numeric.linear import INFINITY
from heapwright.numeric.orders import ANY_ORDER, EQUAL, GREATER, is_among, orders_between
from heapwright.semantics.memory import key_of
from heapwright.temporal.formulas import Formula


class Judge:
    """For the cells of one type."""

    def __init__(self, labeller: Labeller, owner: Type) -> None:
        self.labeller = labeller
        self.keys = {field.offset: key_of(field.offset, field.type) for field in owner.scalars()}
        if len(self.keys) < len(owner.scalars()):
            self.keys = {}  # In a union an offset does not say which field is meant.

    def passes(self, test: Formula, pattern: Pattern) -> bool | None:
        return evaluate(test, partial(self._decide, pattern))

    def _decide(self, pattern: Pattern, feature: Hashable) -> bool | None:
        assert isinstance(feature, Feature)
        if feature.offset not in self.keys:
            return None
        key, labeller = self.keys[feature.offset], self.labeller
        link = next((link for link in pattern.links if link.key == key), None)
        if feature.kind == CONSTANT:
            return is_among(self._against(pattern, key, feature.other), feature.outcomes)
        if feature.kind == OLD_CONSTANT:
            return is_among(self._old_against(pattern, feature), feature.outcomes)
        if feature.kind == ORDER:
            order = (key, self.keys.get(feature.other, 0))
            if link is None or order not in labeller.orders:
                return None
            return is_among(link.orders[labeller.orders.index(order)], feature.outcomes)
        old = labeller.old_bit(self.keys[feature.other]) if feature.other in self.keys else 0
        if feature.kind != KEPT:
            return WAS_ROOT in self._data(pattern) or bool(link and link.was_holder & old) or None
        is_null = pattern.was_null & old and self._against(pattern, key, 0) == EQUAL
        is_unchanged = feature.offset == feature.other and self._is_unchanged(pattern, key)
        return bool(is_null or is_unchanged or (link and link.was_held & old)) or None

    def _data(self, pattern: Pattern) -> dict[int, object]:
        return dict(self.labeller.palette.colours[pattern.colour].data + pattern.ends)

    def _is_unchanged(self, pattern: Pattern, key: int) -> bool:
        data, numbers = self._data(pattern), self.labeller.old_numbers
        written = data.get(WRITTEN, 0)
        return (
            ORIGIN in data
            and key in numbers
            and isinstance(written, int)
            and not written >> numbers.index(key) & 1
        )

    def _against(self, pattern: Pattern, key: int, number: int) -> int:
        """The possible orders of a field and a number."""
        if any(link.key == key for link in pattern.links):
            return ANY_ORDER if number else GREATER
        data, regions = self._data(pattern), self.labeller.regions
        is_zeroed = self.labeller.palette.colours[pattern.colour].fill == 0 and all(
            other < 0 or other in self.keys.values()
            for other in (*data, *(link.key for link in pattern.links))
        )
        datum = data.get(key, 0 if is_zeroed else None)
        if isinstance(datum, tuple):
            low, high = regions.hull(datum[0])
            may_equal = bool(datum[0] & regions.between(number, number))
        else:
            low, high = (datum, datum) if isinstance(datum, int) else (-INFINITY, INFINITY)
            may_equal = low <= number <= high
        orders = orders_between(low - number, high - number)
        return orders if may_equal else orders & ~EQUAL

    def _old_against(self, pattern: Pattern, feature: Feature) -> int:
        key = self.keys[feature.offset]
        old = self.labeller.old_bit(key)
        if self._is_unchanged(pattern, key):
            return self._against(pattern, key, feature.other)
        if feature.other == 0 and pattern.was_null & old:
            return EQUAL
        return (
            GREATER
            if feature.other == 0 and any(link.was_held & old for link in pattern.links)
            else ANY_ORDER
        )
