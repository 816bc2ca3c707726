# compiled: heap
"""How two numbers may compare: a set of orders, as a bit mask. `LESS | EQUAL` is "at most".

This is all that a summary keeps of the keys at the two ends of a pointer. The join of two sets is their `or`.
A value that is no number may be in any order with any other.
"""

from __future__ import annotations

from typing import Final

from heapwright.numeric.linear import INFINITY, Linear, Numbers

LESS: Final = 1
EQUAL: Final = 2
GREATER: Final = 4
ANY_ORDER: Final = 7


def _mask(less: bool, equal: bool, greater: bool) -> int:
    return (LESS if less else 0) | (EQUAL if equal else 0) | (GREATER if greater else 0)


def orders_in(outcomes: str) -> int:
    """From a part of the text `<=>`."""
    return _mask("<" in outcomes, "=" in outcomes, ">" in outcomes)


def orders_between(low: int, high: int) -> int:
    """How a number in this range may compare with 0."""
    return _mask(low < 0, low <= 0 <= high, high > 0)


def is_among(orders: int, outcomes: str) -> bool | None:
    """Whether a comparison that holds for these outcomes does hold. None if the orders leave that open."""
    wanted = orders_in(outcomes)
    return True if not orders & ~wanted else None if orders & wanted else False


def as_linear(value: object) -> Linear | None:
    return value if isinstance(value, Linear) else Linear((), value) if isinstance(value, int) else None


def order_of(numbers: Numbers, left: object, right: object) -> int:
    one, other = as_linear(left), as_linear(right)
    if one is None or other is None:
        return ANY_ORDER
    difference = numbers.resolve(one.plus(other, -1))
    low, high = numbers.range(difference)
    return _mask(low < 0, numbers.may_be_zero(difference), high > 0)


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
