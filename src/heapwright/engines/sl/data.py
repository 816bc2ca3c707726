# compiled: sl
"""How the numbers in a cell are described when it is folded, and the labels on its pointers.

A label is a ghost cell beside a pointer. It says how a key of the holder compares with the same key
of the target, and is kept for as long as one of the two is inside a predicate.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import Final

from heapwright.numeric.linear import INFINITY, Linear, Numbers
from heapwright.semantics.memory import Pointer, key_range

LESS: Final = 1
EQUAL: Final = 2
GREATER: Final = 4
ANY_ORDER: Final = 7
MOST_ORDERED: Final = 4


def old_key(link: int) -> int:
    """The ghost cell that keeps the value which a pointer had at entry."""
    return -1 - 8 * link


def label_key(link: int, index: int) -> int:
    """The ghost cell for a pointer's label on the index-th ordered key."""
    return -2 - index - 8 * link


def is_label(key: int, link: int) -> bool:
    return link >= 0 and label_key(link, MOST_ORDERED) < key <= label_key(link, 0)


def labelled_link(key: int) -> int:
    """The pointer that this cell labels, or -1 if it is no label."""
    link = (-1 - key) // 8
    return link if key < 0 and is_label(key, link) else -1


def order_of(numbers: Numbers, left: Linear, right: Linear) -> int:
    difference = numbers.resolve(left.plus(right, -1))
    low, high = numbers.range(difference)
    return (
        (LESS if low < 0 else 0)
        | (EQUAL if numbers.may_be_zero(difference) else 0)
        | (GREATER if high > 0 else 0)
    )


def assume_order(numbers: Numbers, left: Linear, right: Linear, order: int) -> bool:
    difference = left.plus(right, -1)
    if not numbers.assume(difference, -INFINITY if order & LESS else 0, INFINITY if order & GREATER else 0):
        return False
    return bool(order & EQUAL) or numbers.assume_nonzero(difference)


def has_overflowed(numbers: Numbers, value: Linear, key: int) -> bool:
    """Whether the number in a cell may be the result of a signed overflow, and outside its type."""
    if key < 0 or not key & 1 or not value.computed:
        return False
    low, high = numbers.range(numbers.resolve(value))
    return low < key_range(key)[0] or high > key_range(key)[1]


def outward(low: int, high: int, thresholds: list[int], limits: tuple[int, int]) -> tuple[int, int]:
    """The least range around this one whose ends are thresholds or limits."""
    below, above = bisect_right(thresholds, low), bisect_left(thresholds, high)
    return (
        max(thresholds[below - 1], limits[0]) if below else limits[0],
        min(thresholds[above], limits[1]) if above < len(thresholds) else limits[1],
    )


def excluded(numbers: Numbers, value: Linear, thresholds: list[int]) -> list[int]:
    """The thresholds that the value is known to differ from, though they lie within its range."""
    holes = [hole + value.constant for terms, hole in numbers.holes if terms == value.terms]
    return [] if value.computed else sorted([hole for hole in holes if hole in thresholds])


def describe(numbers: Numbers, value: Linear, thresholds: list[int], limits: tuple[int, int]) -> object:
    """A constant, a tuple (low, high, values left out, whether computed), or None for any number."""
    least, most = numbers.range(value)
    low, high = outward(least, most, thresholds, limits)
    holes = tuple([hole for hole in excluded(numbers, value, thresholds) if low < hole < high])
    if low == high:
        return low
    return None if (low, high) == limits and not holes else (low, high, holes, value.computed)


def instantiate(numbers: Numbers, datum: object) -> object:
    """A value that the datum describes. A pair is a pointer into a string literal."""
    if not isinstance(datum, tuple):
        return datum
    if len(datum) == 2:
        return Pointer(datum[0], datum[1])
    value = numbers.fresh(datum[0], datum[1], datum[3])
    for hole in datum[2]:
        numbers.assume_nonzero(value.shifted(-hole))
    return value
