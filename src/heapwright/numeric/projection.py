# compiled: sl
"""Guesses the faces of a polyhedron's shadow on some of its numbers, by Gauss and then Fourier and Motzkin.

Nothing here bears on soundness: the caller measures how far the polyhedron reaches in each direction. So
faces that are far away, crowded or costly to find are left out.
"""

from __future__ import annotations

from typing import Final

from heapwright.numeric.linear import Linear, Terms, coefficient_of, combine, divided, renamed, scale_of
from heapwright.numeric.polyhedra import Polyhedron

#: A bound beyond this says no more than that a number fits its type.
FAR: Final = 1 << 24
_MOST_SUMS: Final = 16
_MOST_TERMS: Final = 5
_LARGEST_FACTOR: Final = 4096
_MOST_GUARDS: Final = 48


class Shadow:
    """Directions are sums of 1, 2 and so on, which stand for the numbers given."""

    def __init__(self, store: Polyhedron, numbers: list[Linear]) -> None:
        self._shift = len(numbers)  # The store's own symbols lie above this.
        self._faces: list[Linear] = []  # Each is at most 0, like each guard.
        for symbol, span in store.bounds.items():
            self._add_faces(((symbol, 1),), span)
        for terms, span in store.facts.items():
            low, high = store.box(terms)
            self._add_faces(terms, (span[0] if span[0] > low else FAR, span[1] if span[1] < high else FAR))
        recent = list(
            {(guard.terms, guard.constant): guard for guard in store.guards[store.inherited :]}.values()
        )
        guards = [*store.guards[: store.inherited], *recent[-_MOST_GUARDS:]]
        self._guards = [self._own(store.resolve(guard)) for guard in guards]
        self._substitute([self._own(n).plus(Linear(((i, -1),), 0)) for i, n in enumerate(numbers, 1)])
        #: For a direction, the bounds that tests have put on it.
        self.landmarks: dict[Terms, list[int]] = {}
        self.inherited: dict[Terms, list[int]] = {}  #: likewise for the tests before the last join
        for index, guard in enumerate(self._guards):
            if guard.terms and guard.terms[-1][0] <= self._shift and is_simple(guard.terms):
                scale = abs(scale_of(guard.terms))
                (self.inherited if index < store.inherited else self.landmarks).setdefault(
                    divided(guard.terms, scale), []
                ).append(-guard.constant // scale)
        self._faces += [
            g for g in self._guards if g.terms and g.terms[-1][0] > self._shift and abs(g.constant) < FAR
        ]
        self._eliminate()
        self.directions = [unit(face.terms) for face in self._faces if face.terms and is_simple(face.terms)]

    def _own(self, value: Linear) -> Linear:
        return Linear(renamed(value.terms, self._shift), value.constant)

    def _add_faces(self, terms: Terms, span: tuple[int, int]) -> None:
        if abs(span[0]) < FAR:
            self._faces.append(self._own(Linear(combine((), terms, -1), span[0])))
        if abs(span[1]) < FAR:
            self._faces.append(self._own(Linear(terms, -span[1])))

    def _substitute(self, equations: list[Linear]) -> None:
        """Each equation takes a symbol of the store away, or else gives two faces."""
        equations.sort(key=_length, reverse=True)
        while equations:
            equation = equations.pop()
            choices = [(abs(factor), name) for name, factor in equation.terms if name > self._shift]
            if choices:
                symbol = min(choices)[1]
                equations = [_without(symbol, value, equation) for value in equations]
                self._faces = [_without(symbol, value, equation) for value in self._faces]
                self._guards = [_without(symbol, value, equation) for value in self._guards]
            else:
                self._faces += [equation, equation.times(-1)]

    def _eliminate(self) -> None:
        faces = list({face.terms: face for face in self._faces}.values())
        hidden = {name for face in faces for name, _ in face.terms if name > self._shift}
        for symbol in sorted(hidden, reverse=True):
            above = [face for face in faces if coefficient_of(face.terms, symbol) > 0]
            below = [face for face in faces if coefficient_of(face.terms, symbol) < 0]
            sums = {sum.terms: sum for sum in [_without(symbol, a, b) for a in above for b in below]}
            faces = [face for face in faces if not coefficient_of(face.terms, symbol)]
            faces += sorted([face for face in sums.values() if face.terms], key=_length)[:_MOST_SUMS]
        self._faces = faces


def unit(terms: Terms) -> Terms:
    """The same direction, with no common factor."""
    return divided(terms, abs(scale_of(terms)))


def is_simple(terms: Terms) -> bool:
    return len(terms) <= _MOST_TERMS and all(abs(factor) <= _LARGEST_FACTOR for _, factor in unit(terms))


def _length(value: Linear) -> int:
    return len(value.terms)


def _without(symbol: int, value: Linear, other: Linear) -> Linear:
    """A positive multiple of the value, plus the multiple of the other that cancels the symbol."""
    has, lead = coefficient_of(value.terms, symbol), coefficient_of(other.terms, symbol)
    return value.times(abs(lead)).plus(other, -has if lead > 0 else has) if has else value
