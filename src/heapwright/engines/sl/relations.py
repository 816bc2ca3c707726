# compiled: sl
"""The numbers of a state: affine equalities after Karr, with bounds on slots and on their differences."""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.data import excluded, outward
from heapwright.engines.sl.precision import Precision
from heapwright.numeric.linear import INFINITY, Linear, Numbers, Terms, coefficient_of, combine

_ZERO: Final = Linear((), 0, True)
_NEAR: Final = [-1, 0, 1]
_NO_LIMITS: Final = (-INFINITY, INFINITY)
_MOST_RELATED: Final = 14
_LONGEST_SUM: Final = 5
_FAR: Final = 1 << 16


class Slots:
    """The places of a state that hold numbers. A place that is missing holds 0.

    After a join each symbol is the whole value of one place, its pivot.
    """

    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.values: dict[object, Linear] = {}
        self.limits: dict[object, tuple[int, int]] = {}
        self.pivots: dict[int, object] = {}

    def add(self, place: object, value: Linear, limits: tuple[int, int]) -> None:
        self.values[place] = value
        self.limits[place] = limits

    def value(self, place: object) -> Linear:
        return self.values.get(place, _ZERO)

    def _image(self, terms: Terms, constant: int, other: Slots) -> Linear:
        image = Linear((), constant)
        for symbol, coefficient in terms:
            image = image.plus(other.value(self.pivots[symbol]), coefficient)
        return image

    def includes(self, other: Slots) -> bool:
        numbers = other.numbers
        for place, value in other.values.items():
            if place not in self.values and numbers.range(value) != (0, 0):
                return False
        for place, value in self.values.items():
            is_pivot = len(value.terms) == 1 and self.pivots[value.terms[0][0]] == place
            if not is_pivot and numbers.range(
                self._image(value.terms, value.constant, other).plus(other.value(place), -1)
            ) != (0, 0):
                return False
        for symbol, span in self.numbers.bounds.items():
            if not _within(numbers.range(other.value(self.pivots[symbol])), span):
                return False
        for terms, span in self.numbers.facts.items():
            if not _within(numbers.range(self._image(terms, 0, other)), span):
                return False
        return not any(
            numbers.may_be_zero(self._image(terms, -excluded, other))
            for terms, excluded in self.numbers.holes
        )


def _within(inner: tuple[int, int], outer: tuple[int, int]) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


class Join:
    """The slots that cover `old` and `new`. The more `rounds` there were before, the harder it widens."""

    def __init__(self, old: Slots, new: Slots, rounds: int, precision: Precision) -> None:
        self._old = old
        self._new = new
        self._rounds = rounds
        self._thresholds = precision.survey.thresholds if rounds < 24 else _NEAR
        self._gaps = precision.survey.gaps if rounds < 16 else _NEAR
        if precision.measure or precision.counters:  # What matters of small numbers is in the skeleton.
            self._thresholds, self._rounds = [0, 1], rounds + 2
        self._scales = sorted(precision.survey.scales)[:4]
        self._limits = new.limits | old.limits
        for place, (low, high) in new.limits.items():
            self._limits[place] = (min(low, self._limits[place][0]), max(high, self._limits[place][1]))
        self.slots = Slots(Numbers())
        self.slots.limits = self._limits
        self._find_equalities()
        if rounds < 60:
            self._bound_slots()
        if rounds < 40:
            self._bound_differences(precision.relates_data)
        self._renormalise()

    def _find_equalities(self) -> None:
        """A place whose variation, in both and between them, is a sum of earlier places' needs no symbol."""
        basis: list[tuple[Terms, Terms]] = []  # a variation, and the sum of symbols that has it
        anchors: dict[int, int] = {}  # each symbol's constant in `old`
        for place in sorted(self._limits, key=self._rank):
            one, other = self._old.value(place), self._new.value(place)
            gap: Terms = ((0, one.constant - other.constant),) if one.constant != other.constant else ()
            variation = combine(
                gap + tuple([(2 * s, k) for s, k in one.terms]),
                tuple([(2 * s + 1, k) for s, k in other.terms]),
                1,
            )
            scale = 1
            total: Terms = ()
            for vector, symbols in basis:
                lead, has = vector[-1][1], coefficient_of(variation, vector[-1][0])
                if has % lead:
                    variation, total, scale, has = (
                        combine((), variation, lead),
                        combine((), total, lead),
                        scale * lead,
                        has * lead,
                    )
                variation, total = (
                    combine(variation, vector, -(has // lead)),
                    combine(total, symbols, has // lead),
                )
            if not variation and all(factor % scale == 0 for _, factor in total):
                terms = tuple([(symbol, factor // scale) for symbol, factor in total])
                constant = one.constant - sum([factor * anchors[symbol] for symbol, factor in terms])
                self.slots.values[place] = Linear(terms, constant, one.computed)
                continue
            low, high = self._limits[place]
            value = self.slots.values[place] = self.slots.numbers.fresh(low, high, one.computed)
            anchors[value.terms[0][0]] = one.constant
            self.slots.pivots[value.terms[0][0]] = place
            if variation:
                basis.append((variation, combine(combine((), value.terms, scale), total, -1)))

    def _rank(self, place: object) -> int:
        """Lengths become the symbols, and then the places with the finest steps, of which others are sums."""
        if isinstance(place, tuple) and place[0] == "count":
            return -1
        one, other = self._old.value(place), self._new.value(place)
        steps = [abs(factor) for _, factor in one.terms + other.terms]
        return min(steps) if steps else abs(one.constant - other.constant)

    def _hull(
        self, one: Linear, other: Linear, thresholds: list[int], limits: tuple[int, int]
    ) -> tuple[int, int]:
        (low, high), (least, most) = self._old.numbers.range(one), self._new.numbers.range(other)
        wide = outward(least, most, thresholds, limits) if self._rounds >= 2 else (least, most)
        return (low if low <= least else wide[0]), (high if high >= most else wide[1])

    def _bound_slots(self) -> None:
        for place, value in self.slots.values.items():
            if value.terms:
                one, other = self._old.value(place), self._new.value(place)
                low, high = self._hull(one, other, self._thresholds, self._limits[place])
                self._assume(value, low, high)
                for hole in excluded(self._old.numbers, one, self._thresholds) + [0] * (not value.computed):
                    if not any(
                        side.numbers.may_be_zero(side.value(place).shifted(-hole))
                        for side in (self._old, self._new)
                    ):
                        self.slots.numbers.assume_nonzero(value.shifted(-hole))

    def _bound_differences(self, relates_data: bool) -> None:
        values = self.slots.values
        places = [place for place, value in values.items() if 0 < len(value.terms) <= _LONGEST_SUM]
        varying = min(len(places), _MOST_RELATED)
        places = (
            places[:varying]
            + [place for place, value in values.items() if not value.terms and value.constant][:4]
        )
        for index, place in enumerate(places[:varying]):
            for later in places[index + 1 :]:
                if relates_data or values[place].computed or values[later].computed:
                    self._bound_difference(place, later, 1)
        for size in [place for place in places if isinstance(place, tuple) and place[0] == "size"]:
            for place in places:
                for scale in self._scales if place != size and values[place].computed else []:
                    self._bound_difference(size, place, scale)

    def _bound_difference(self, place: object, later: object, scale: int) -> None:
        one = self._old.value(place).plus(self._old.value(later), -scale)
        other = self._new.value(place).plus(self._new.value(later), -scale)
        low, high = self._hull(one, other, self._gaps if scale == 1 else [0, scale], _NO_LIMITS)
        # A far bound only repeats the limits of the types, and would never settle.
        difference = self.slots.values[place].plus(self.slots.values[later], -scale)
        self._assume(difference, low if low > -_FAR else -INFINITY, high if high < _FAR else INFINITY)

    def _assume(self, value: Linear, low: int, high: int) -> None:
        """A bound that contradicts the others shows that both sides are empty. Leaving it out is sound."""
        self.slots.numbers.assume(value, low, high, 0)

    def _renormalise(self) -> None:
        numbers = self.slots.numbers
        if numbers.solved:
            self.slots.values = {place: numbers.resolve(value) for place, value in self.slots.values.items()}
            numbers.solved = {}
