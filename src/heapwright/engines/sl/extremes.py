# compiled: sl
"""For each field, a lower and an upper bound on all the numbers that were ever folded away from it.

They are two ordinary numbers in a ghost global, so they can be related to the program's variables.
"""

from __future__ import annotations

from typing import Final

from heapwright.numeric.linear import INFINITY, Linear, Numbers, coefficient_of
from heapwright.semantics.memory import State, key_range
from heapwright.semantics.symbolic import linear

#: The datum of a number that lies between the extremes of its field.
BETWEEN: Final = "between"


def _place(key: int, side: int) -> int:
    """Fields that differ in offset or in width get cells that do not overlap. `side` is 1 for the top."""
    return ((2 * key + (side > 0)) << 11) + (key & 63)


def is_unconstrained(numbers: Numbers, value: Linear, key: int) -> bool:
    if len(value.terms) != 1 or numbers.range(value) != key_range(key):
        return False
    return not any(coefficient_of(terms, value.terms[0][0]) for terms in numbers.facts)


def include(state: State, ghost: int, key: int, value: Linear) -> None:
    for side in (-1, 1):
        old = state.blocks[ghost].cells.get(_place(key, side))
        new = (
            value
            if old is None
            else greater_of(state.numbers, linear(old).times(side), value.times(side)).times(side)
        )
        state.writable(ghost).put(_place(key, side), Linear(new.terms, new.constant, True))


def greater_of(numbers: Numbers, one: Linear, other: Linear) -> Linear:
    """The greater of the two, as far as bounds on differences can say it."""
    one, other = numbers.resolve(one), numbers.resolve(other)
    low, high = numbers.range(one.plus(other, -1))
    if low >= 0 or high <= 0:
        return one if low >= 0 else other
    spans = [numbers.range(one), numbers.range(other)]
    anchors = [Linear(((symbol, sign),), 0) for symbol in numbers.bounds for sign in (1, -1)]
    gaps = [
        max(numbers.range(one.plus(anchor, -1))[1], numbers.range(other.plus(anchor, -1))[1])
        for anchor in anchors
    ]
    greater = numbers.fresh(max(spans[0][0], spans[1][0]), max(spans[0][1], spans[1][1]), True)
    numbers.assume(greater.plus(one, -1), 0, INFINITY)
    numbers.assume(greater.plus(other, -1), 0, INFINITY)
    for index, anchor in enumerate(anchors):
        if abs(gaps[index]) < 1 << 16:
            numbers.assume(greater.plus(anchor, -1), -INFINITY, gaps[index])
    return greater


def between(state: State, ghost: int, key: int) -> Linear | None:
    """Any number between the extremes, or None if there is none."""
    cells, numbers = state.blocks[ghost].cells, state.numbers
    low, high = key_range(key)
    value = numbers.fresh(low, high, True)
    for side in (-1, 1):
        extreme = cells.get(_place(key, side))
        if extreme is not None and not numbers.assume(
            linear(extreme).plus(value, -1).times(side), 0, INFINITY
        ):
            return None
    return value
