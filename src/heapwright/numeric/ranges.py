# compiled: heap
"""Finite abstractions of one number, which the engines other than `sl` share.

A fixpoint ends only if a number can take finitely many forms, so each is rounded to the program's constants.
With the constants 0 and 10, the range 3..5 lies in the gap 1..9. `Regions` keeps a set of such constants and
gaps, and `Thresholds` just the two ends. A `Span` is a rounded range that stands in a cell or a variable.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Final

from heapwright.numeric.linear import INFINITY, Linear, Numbers

_BEYOND_EVERY_TYPE: Final = 1 << 300


class Span:
    """Any number from `low` to `high`, or any of them but 0."""

    def __init__(self, low: int, high: int, skips_zero: bool = False) -> None:
        self.low = low
        self.high = high
        self.skips_zero = skips_zero and low < 0 < high
        self._hash = hash((low, high, self.skips_zero))

    def number(self, numbers: Numbers) -> Linear:
        """A new symbol that may be any of them."""
        number = numbers.fresh(self.low, self.high)
        if self.skips_zero:
            numbers.assume_nonzero(number)
        return number

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Span)
            and self.low == other.low
            and self.high == other.high
            and self.skips_zero == other.skips_zero
        )

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"{self.low}..{self.high}{' but 0' if self.skips_zero else ''}"


class Thresholds:
    """Where a widened range may end: at `exact`, at and beside `tested`, and at the limits of the types."""

    def __init__(self, tested: Iterable[int], exact: Iterable[int] = ()) -> None:
        self.marks = {number + step for number in tested for step in (-1, 0, 1)}
        self.marks.update(exact, (-_BEYOND_EVERY_TYPE, _BEYOND_EVERY_TYPE))
        for bits in (8, 16, 32, 64):
            self.marks.update((-(1 << bits - 1), (1 << bits - 1) - 1, (1 << bits) - 1))
        self._ascending = sorted(self.marks)

    def around(self, low: int, high: int) -> tuple[int, int]:
        marks = self._ascending
        return marks[bisect_right(marks, low) - 1], marks[bisect_left(marks, high)]


class Regions:
    """A set of regions is a bit mask. Bit `2 * n + 1` is constant `n`, and bit `2 * n` the gap below it."""

    def __init__(self, constants: list[int], exact_up_to: int) -> None:
        self.constants = sorted(set(constants))
        self._known = set(constants)
        self._exact_up_to = exact_up_to

    def is_exact(self, number: int) -> bool:
        """Whether states that differ in this number are kept apart."""
        return number in self._known or abs(number) <= self._exact_up_to

    def _region(self, number: int) -> int:
        return 2 * bisect_left(self.constants, number) + (number in self._known)

    def between(self, low: int, high: int) -> int:
        return (2 << self._region(high)) - (1 << self._region(low))

    def of(self, numbers: Numbers, value: Linear) -> int:
        low, high = numbers.range(value)
        mask = self.between(low, high)
        if numbers.holes:
            for index, constant in enumerate(self.constants):
                if low < constant < high and not numbers.may_be_zero(value.shifted(-constant)):
                    mask &= ~(2 << 2 * index)
        return mask

    def hull(self, mask: int) -> tuple[int, int]:
        first, last = (mask & -mask).bit_length() - 1, mask.bit_length() - 1
        low = self.constants[(first - 1) // 2] + 1 - first % 2 if first else -INFINITY
        high = self.constants[last // 2] - 1 + last % 2 if last < 2 * len(self.constants) else INFINITY
        return low, high

    def assume(self, numbers: Numbers, value: Linear, mask: int) -> bool:
        low, high = self.hull(mask)
        if not numbers.assume(value, low, high):
            return False
        for index, constant in enumerate(self.constants):
            is_excluded = low < constant < high and not mask >> 2 * index & 2
            if is_excluded and not numbers.assume_nonzero(value.shifted(-constant)):
                return False
        return True

    def text(self, mask: int) -> str:
        low, high = self.hull(mask)
        holes = [c for n, c in enumerate(self.constants) if low < c < high and not mask >> 2 * n & 2]
        span = f"{'' if low == -INFINITY else low}..{'' if high == INFINITY else high}"
        return "?" if span == ".." and not holes else span + "".join([f" but {hole}" for hole in holes])
