"""The values of registers and of the scalars in cells."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.analysis.scalars import MIRRORED
from heapwright.forms.expressions import OUTCOMES
from heapwright.forms.types import Type


class Pointer(NamedTuple):
    node: int  #: it stands for exactly one cell
    offset: int


class Number(NamedTuple):
    """Some number from `low` to `high`, but not `hole`. Numbers with the same nonzero `symbol` are equal.

    It may also be an address of which track was lost.
    """

    symbol: int
    low: int
    high: int
    hole: int | None = None


class Link(NamedTuple):
    """In a heap cell: NULL, or `offset` bytes into the node that the field's predicate gives."""

    offset: int


#: An `int` is that number, a `str` the address of that function, and `None` was never written.
Value = int | Pointer | Number | str | None

ANY = Number(0, -(1 << 200), 1 << 200)


def any_of(type: Type) -> Number:
    return Number(0, type.lowest, type.highest)


def bounds(value: Value) -> Number:
    return value if isinstance(value, Number) else Number(0, value, value) if isinstance(value, int) else ANY


def covers(wide: int | Number, narrow: int | Number) -> bool:
    """Whether each number that `narrow` may be is one that `wide` may be."""
    outer, inner = bounds(wide), bounds(narrow)
    meets_hole = outer.hole not in (None, inner.hole) and inner.low <= (outer.hole or 0) <= inner.high
    return outer.low <= inner.low and inner.high <= outer.high and not meets_hole


def convert(value: Value, type: Type, pointer_size: int) -> Value:
    if isinstance(value, int):
        return type.wrap(value)
    if isinstance(value, Number):
        return value if type.lowest <= value.low and value.high <= type.highest else any_of(type)
    return value if value is None or type.size >= pointer_size else any_of(type)


def add(left: Value, right: Value, sign: int) -> Value:
    """The exact `left + sign * right`."""
    if isinstance(left, Pointer) and isinstance(right, int):
        return Pointer(left.node, left.offset + sign * right)
    if isinstance(right, Pointer) and isinstance(left, int) and sign > 0:
        return Pointer(right.node, right.offset + left)
    if isinstance(left, Pointer) and isinstance(right, Pointer) and left.node == right.node and sign < 0:
        return left.offset - right.offset
    first, second = bounds(left), bounds(right)
    low, high = sorted((sign * second.low, sign * second.high))
    return (
        first.low + low
        if first.high + high == first.low + low
        else Number(0, first.low + low, first.high + high)
    )


def assume(relation: str, number: Number, constant: int) -> int | Number | None:
    """What is left of a number that stands in this relation to a constant. None if nothing is."""
    symbol, low, high, hole = number
    if relation in ("==", ">=", ">"):
        low = max(low, constant + (relation == ">"))
    if relation in ("==", "<=", "<"):
        high = min(high, constant - (relation == "<"))
    excluded = (hole, constant) if relation == "!=" else (hole,)
    while low in excluded:
        low += 1
    while high in excluded:
        high -= 1
    if low >= high:
        return low if low == high else None
    return Number(symbol, low, high, next((n for n in excluded if n is not None and low < n < high), None))


def may_hold(relation: str, left: Number, right: Number) -> bool:
    if left.symbol and left.symbol == right.symbol:
        return "=" in OUTCOMES[relation]
    if right.low == right.high:
        return assume(relation, left, right.low) is not None
    if left.low == left.high:
        return assume(MIRRORED[relation], right, left.low) is not None
    return assume(relation, Number(0, left.low - right.high, left.high - right.low), 0) is not None
