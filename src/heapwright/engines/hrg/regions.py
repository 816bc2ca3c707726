# compiled: hrg
"""A finite abstraction of numbers: the program's constants, and the gaps between them.

A set of regions, like a set of orders, is a bit mask, so every join in this engine is an `or`.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import Final

from heapwright.numeric.linear import INFINITY, Linear, Numbers

LESS: Final = 1
EQUAL: Final = 2
GREATER: Final = 4
ANY_ORDER: Final = 7


def orders_in(outcomes: str) -> int:
    return LESS * ("<" in outcomes) + EQUAL * ("=" in outcomes) + GREATER * (">" in outcomes)


def as_linear(value: object) -> Linear | None:
    return value if isinstance(value, Linear) else Linear((), value) if isinstance(value, int) else None


def order_of(numbers: Numbers, left: object, right: object) -> int:
    one, other = as_linear(left), as_linear(right)
    if one is None or other is None:
        return ANY_ORDER
    difference = numbers.resolve(one.plus(other, -1))
    low, high = numbers.range(difference)
    return LESS * (low < 0) + EQUAL * numbers.may_be_zero(difference) + GREATER * (high > 0)


def assume_order(numbers: Numbers, left: object, right: object, orders: int) -> bool:
    one, other = as_linear(left), as_linear(right)
    if one is None or other is None or orders == ANY_ORDER:
        return True
    difference = one.plus(other, -1)
    if orders == LESS | GREATER:
        return numbers.assume_nonzero(difference)
    low = -INFINITY if orders & LESS else 0 if orders & EQUAL else 1
    high = INFINITY if orders & GREATER else 0 if orders & EQUAL else -1
    return numbers.assume(difference, low, high)


class Regions:
    """Region `2 * n + 1` is constant `n`, and region `2 * n` is the gap below it."""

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
