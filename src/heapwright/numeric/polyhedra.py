# compiled: sl
"""A store of linear constraints whose bounds are exact over the rationals, and then rounded to integers.

It is slower than `Numbers`, and sees what that does not: from `i + n <= len` and `len < size` it follows that
`i + n < size`, however long the chain.
"""

from __future__ import annotations

from heapwright.numeric.linear import INFINITY, Linear, Numbers, Terms, combine, divided, scale_of
from heapwright.numeric.simplex import Effort, Tableau


class Polyhedron(Numbers):
    def __init__(self, effort: Effort) -> None:
        super().__init__()
        self.effort = effort
        #: Numbers that tests found to be at most 0. They say where a bound that grows may come to rest.
        self.guards: tuple[Linear, ...] = ()
        self.inherited = 0  #: so many of them, at the front, come from before the last join
        self._tableau: Tableau | None = None  # It knows the symbols of the facts, and is built on demand.
        self._is_shared = False
        self._maxima: dict[Terms, int] = {}

    def copy(self) -> Numbers:
        twin = Polyhedron(self.effort)
        self._copy_to(twin)
        twin.guards, twin.inherited, twin._maxima = self.guards, self.inherited, self._maxima
        twin._tableau = self._built() if self.facts else self._tableau
        twin._is_shared = self._is_shared = True
        return twin

    def fresh(self, low: int, high: int, computed: bool = False) -> Linear:
        self._maxima = self._maxima.copy()  # A copy of the store may give the name to another number.
        return super().fresh(low, high, computed)

    def absorb(self, other: Numbers) -> int:
        self._tableau, self._maxima = None, {}
        return super().absorb(other)

    def note_guard(self, value: Linear) -> None:
        self.guards += (value,)

    # Questions

    def maximum(self, terms: Terms) -> int:
        if not terms:
            return 0
        scale = abs(scale_of(terms))
        unit = divided(terms, scale)
        most = self._maxima.get(unit)
        if most is None:
            tableau = self._built()
            related = tuple([term for term in unit if term[0] in tableau.lows])
            most = self.box(combine(unit, related, -1))[1] + (tableau.maximum(related) if related else 0)
            self._maxima[unit] = most
        return scale * most

    def groups(self) -> dict[int, int]:
        """For each symbol of the facts, a bit for every one that a chain of facts links it with."""
        masks: list[int] = []
        for terms in self.facts:
            mask = sum([1 << symbol for symbol, _ in terms])
            masks = [old for old in masks if not old & mask] + [
                mask | sum([old for old in masks if old & mask])
            ]
        return {symbol: mask for mask in masks for symbol in self.bounds if mask >> symbol & 1}

    def _span(self, terms: Terms) -> tuple[int, int]:
        if not self.facts:
            return self.box(terms)
        return -self.maximum(combine((), terms, -1)), self.maximum(terms)

    def range_against(self, value: Linear, least: int, most: int) -> tuple[int, int]:
        low, high = self.box(value.terms)
        low, high = low + value.constant, high + value.constant
        if low > most or high < least:
            return low, high
        if high > most:
            high = self.maximum(value.terms) + value.constant
        if low < least <= high:
            low = value.constant - self.maximum(combine((), value.terms, -1))
        return (low, high) if high < least or least <= low <= high <= most else self.range(value)

    # Changes

    def bound(self, terms: Terms, most: int) -> bool:
        """Puts a bound on a sum with no common factor, and solves no equality. Tells whether it was news."""
        if self.range_against(Linear(terms, 0), -INFINITY, most)[1] <= most:
            return False
        if terms[0][1] > 0:
            return self._record(terms, -INFINITY, most, 0)
        return self._record(combine((), terms, -1), -most, INFINITY, 0)

    def _record(self, terms: Terms, low: int, high: int, depth: int) -> bool:
        if depth and len(terms) > 1:  # An end that follows from the rest would be taken for a face.
            least, most = self._span(terms)
            low, high = -INFINITY if low == least else low, INFINITY if high == most else high
        is_related = len(terms) > 1 or terms[0][0] in self._built().lows
        is_possible = not is_related or self._constrain(self._own(), terms, low, high)
        self._maxima = {}
        if is_possible:
            self._write(terms, low, high)
        return is_possible

    def _write(self, terms: Terms, low: int, high: int) -> None:
        least, most = self._written(terms)
        if len(terms) == 1:
            self.bounds[terms[0][0]] = (max(low, least), min(high, most))
        else:
            self.facts[terms] = (max(low, least), min(high, most))

    def _written(self, terms: Terms) -> tuple[int, int]:
        return self.bounds[terms[0][0]] if len(terms) == 1 else self.facts.get(terms, (-INFINITY, INFINITY))

    def _solve(self, symbol: int, value: Linear) -> bool:
        if symbol not in self._built().lows:
            self._maxima = {}
            return super()._solve(symbol, value)
        equation = combine(((symbol, 1),), value.terms, -1)
        if not self._constrain(self._own(), equation, value.constant, value.constant):
            return False
        self._maxima = {}
        bounds, holes = self._eliminate(symbol, value)
        for terms, (low, high) in bounds:
            if not self._restate(self.resolve(Linear(terms, 0)), low, high):
                return False
        return all(self.assume_nonzero(Linear(terms, -excluded)) for terms, excluded in holes)

    def _restate(self, value: Linear, low: int, high: int) -> bool:
        """A bound that the tableau has. It may now be rounded, or have become an equality."""
        scale = scale_of(value.terms) if value.terms else 0
        if abs(scale) == 1:
            terms, ends = divided(value.terms, scale), (low - value.constant, high - value.constant)
            self._write(terms, ends[0] if scale > 0 else -ends[1], ends[1] if scale > 0 else -ends[0])
            least, most = self._written(terms)
            if least < most:
                return True
        return self.assume(value, low, high)

    def _constrain(self, tableau: Tableau, terms: Terms, low: int, high: int) -> bool:
        for symbol, _ in terms:
            if symbol not in tableau.lows:
                least, most = self.bounds[symbol]
                tableau.declare(symbol, least, most)
        return tableau.constrain(terms, low, high)

    def _built(self) -> Tableau:
        tableau = self._tableau
        if tableau is None:
            tableau = self._tableau = Tableau(self.effort)
            for terms, (low, high) in self.facts.items():
                self._constrain(tableau, terms, low, high)
        return tableau

    def _own(self) -> Tableau:
        tableau = self._built()
        if self._is_shared:
            tableau = self._tableau = tableau.copy()
            self._is_shared = False
        return tableau
