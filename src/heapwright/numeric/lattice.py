# compiled: sl
"""The least grid of integer points that holds two others, in Hermite's normal form, after Granger.

A grid gives each of its coordinates as a sum of symbols that range over all integers. It knows the affine
equalities that Karr's analysis does, and strides too. If `i` is 0 and `o` is 0, or `i` is 3 and `o` is 4,
then `i` is `3 * k` and `o` is `4 * k`.
"""

from __future__ import annotations

from typing import Final

from heapwright.numeric.linear import Linear, Terms, coefficient_of, combine, divided, scale_of

_LEAP: Final = 1 << 24
_MOST_LEAPS: Final = 3


class Grid:
    """Its symbols are 1, 2 and so on. Each first occurs in the coordinate that is its pivot."""

    def __init__(self, values: list[Linear], pivots: list[int]) -> None:
        self.values = values
        self.pivots = pivots

    def is_same(self, other: Grid) -> bool:
        return len(self.values) == len(other.values) and all(
            one.terms == two.terms and one.constant == two.constant
            for one, two in zip(self.values, other.values, strict=True)
        )

    def symbols_at(self, point: list[Linear]) -> list[Linear] | None:
        """Their values where the pivots are as in the point. None unless these are evidently whole."""
        found: list[Linear] = []
        for pivot in self.pivots:
            value = self.values[pivot]
            rest = point[pivot].plus(image(value.terms[:-1], found), -1).shifted(-value.constant)
            stride = value.terms[-1][1]
            if stride != 1:
                if not is_multiple(rest, stride):
                    return None
                rest = Linear(tuple([(name, k // stride) for name, k in rest.terms]), rest.constant // stride)
            found.append(rest)
        return found


def is_multiple(number: Linear, unit: int) -> bool:
    return number.constant % unit == 0 and all(factor % unit == 0 for _, factor in number.terms)


def image(terms: Terms, symbols: list[Linear]) -> Linear:
    """A sum of a grid's symbols, given the value of each."""
    total: Terms = ()
    constant = 0
    for name, factor in terms:
        total = combine(total, symbols[name - 1].terms, factor)
        constant += factor * symbols[name - 1].constant
    return Linear(total, constant)


def spanning(one: list[Linear], other: list[Linear]) -> Grid:
    """The two lists give the same coordinates, each over symbols of its own."""
    origin: Terms = tuple([(index, value.constant) for index, value in enumerate(one) if value.constant])
    end: Terms = tuple([(index, value.constant) for index, value in enumerate(other) if value.constant])
    basis = _normal([step for step in [combine(end, origin, -1), *_steps(one), *_steps(other)] if step])
    for _ in range(_MOST_LEAPS):
        if any(abs(factor) >= _LEAP for vector in basis for _, factor in vector):
            basis = _normal([part for vector in basis for part in _without_leaps(vector) if part])
    for vector in basis:
        origin = _reduced(origin, vector)
    sums: list[list[tuple[int, int]]] = [[] for _ in one]
    for symbol, vector in enumerate(basis, 1):
        for index, factor in vector:
            sums[index].append((symbol, factor))
    values = [Linear(tuple(terms), coefficient_of(origin, index), True) for index, terms in enumerate(sums)]
    return Grid(values, [vector[0][0] for vector in basis])


def _normal(steps: list[Terms]) -> list[Terms]:
    """Steps that reach the same points. Each leads with a later coordinate, and with a positive stride."""
    basis: list[Terms] = []
    while steps:
        pivot = min([step[0][0] for step in steps])
        leading = [step for step in steps if step[0][0] == pivot]
        steps = [step for step in steps if step[0][0] != pivot]
        vector = leading[0]
        for step in leading[1:]:
            while step and step[0][0] == pivot:
                vector, step = step, combine(vector, step, -(vector[0][1] // step[0][1]))
            steps += [step] if step else []
        vector = vector if vector[0][1] > 0 else combine((), vector, -1)
        basis = [_reduced(earlier, vector) for earlier in basis] + [vector]
    return basis


def _steps(values: list[Linear]) -> list[Terms]:
    """For each symbol, how far a step of it moves each coordinate."""
    steps: dict[int, list[tuple[int, int]]] = {}
    for index, value in enumerate(values):
        for symbol, factor in value.terms:
            steps.setdefault(symbol, []).append((index, factor))
    return [tuple(step) for step in steps.values()]


def _without_leaps(step: Terms) -> list[Terms]:
    """A number that has wrapped around would else be tied to all others, by a stride that is of no use."""
    leaps = tuple([term for term in step if abs(term[1]) >= _LEAP])
    return [combine(step, leaps, -1), divided(leaps, scale_of(leaps))] if leaps else [step]


def _reduced(vector: Terms, by: Terms) -> Terms:
    return combine(vector, by, -(coefficient_of(vector, by[0][0]) // by[0][1]))
