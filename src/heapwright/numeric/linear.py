# compiled: heap
"""Symbolic integers, and a store of linear constraints on them that decides most tests without Z3.

The store holds bounds on symbols and on sums of them, closed for differences as in a zone, with
equalities solved and single excluded values. It may fail to see that it is empty; it never
forgets a constraint unless told to, so a test that was assumed is decided from then on.
"""

from __future__ import annotations

from math import gcd
from typing import Final, TypeAlias

#: Pairs of a symbol and its coefficient, sorted by symbol.
Terms: TypeAlias = tuple[tuple[int, int], ...]

INFINITY: Final = 1 << 200
_PROPAGATION_DEPTH: Final = 3
_MOST_EFFORT: Final = 80


class Linear:
    """`constant` plus the terms. `computed` marks a result of arithmetic, which may take ever new values."""

    def __init__(self, terms: Terms, constant: int, computed: bool = False) -> None:
        self.terms = terms
        self.constant = constant
        self.computed = computed

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        terms = combine(self.terms, other.terms, factor)
        return Linear(terms, self.constant + factor * other.constant, self.computed or other.computed)

    def shifted(self, amount: int) -> Linear:
        return Linear(self.terms, self.constant + amount, self.computed)

    def times(self, factor: int) -> Linear:
        return Linear(combine((), self.terms, factor), self.constant * factor, self.computed)

    def __repr__(self) -> str:
        return " + ".join([f"{factor}*s{symbol}" for symbol, factor in self.terms] + [str(self.constant)])


def combine(left: Terms, right: Terms, factor: int) -> Terms:
    """`left + factor * right`."""
    if not right or not factor:
        return left
    if not left and factor == 1:
        return right
    sums = dict(left)
    for symbol, coefficient in right:
        sums[symbol] = sums.get(symbol, 0) + factor * coefficient
    return tuple([(symbol, sums[symbol]) for symbol in sorted(sums) if sums[symbol]])


def coefficient_of(terms: Terms, wanted: int) -> int:
    for symbol, coefficient in terms:
        if symbol == wanted:
            return coefficient
    return 0


def renamed(terms: Terms, shift: int) -> Terms:
    return tuple([(symbol + shift, coefficient) for symbol, coefficient in terms])


def scale_of(terms: Terms) -> int:
    """What to divide by, so that the first coefficient is positive and none has a common factor."""
    scale = abs(terms[0][1])
    if scale != 1:
        for _, coefficient in terms:
            scale = gcd(scale, coefficient)
    return scale if terms[0][1] > 0 else -scale


def divided(terms: Terms, scale: int) -> Terms:
    return terms if scale == 1 else tuple([(symbol, coefficient // scale) for symbol, coefficient in terms])


def _quotients(low: int, high: int, scale: int) -> tuple[int, int]:
    """The bounds of x, given those of `scale * x`."""
    return (-(-low // scale), high // scale) if scale > 0 else (-(-high // scale), low // scale)


class Numbers:
    def __init__(self) -> None:
        self.bounds: dict[int, tuple[int, int]] = {}
        self.facts: dict[Terms, tuple[int, int]] = {}  #: bounds on sums of two symbols or more
        self.holes: set[tuple[Terms, int]] = set()  #: values that a sum does not take
        self.solved: dict[int, Linear] = {}  #: symbols that occur nowhere else in the store
        self.symbols = 0
        self._effort = 0  # consequences drawn from the last assumption

    def copy(self) -> Numbers:
        twin = Numbers()
        self._copy_to(twin)
        return twin

    def _copy_to(self, twin: Numbers) -> None:
        twin.bounds = self.bounds.copy()
        twin.facts = self.facts.copy()
        twin.holes = self.holes.copy()
        twin.solved = self.solved.copy()
        twin.symbols = self.symbols

    def absorb(self, other: Numbers) -> int:
        """Adds the constraints of a store with no solved symbol. Gives what that has added to its names."""
        shift = self.symbols
        self.symbols += other.symbols
        self.bounds.update({symbol + shift: span for symbol, span in other.bounds.items()})
        self.facts.update({renamed(terms, shift): span for terms, span in other.facts.items()})
        self.holes.update({(renamed(terms, shift), value) for terms, value in other.holes})
        return shift

    def note_guard(self, value: Linear) -> None:
        """A test has found this number to be at most 0."""

    def fresh(self, low: int, high: int, computed: bool = False) -> Linear:
        self.symbols += 1
        self.bounds[self.symbols] = (low, high)
        return Linear(((self.symbols, 1),), 0, computed)

    def resolve(self, value: Linear) -> Linear:
        """The same number, in unsolved symbols only. The other methods expect such values."""
        result = value
        if self.solved:
            for symbol, coefficient in value.terms:
                known = self.solved.get(symbol)
                if known is not None:
                    rest = combine(result.terms, ((symbol, 1),), -coefficient)
                    constant = result.constant + coefficient * known.constant
                    result = Linear(combine(rest, known.terms, coefficient), constant, value.computed)
        return result

    def box(self, terms: Terms) -> tuple[int, int]:
        low = high = 0
        for symbol, coefficient in terms:
            least, most = self.bounds[symbol]
            low += coefficient * (least if coefficient > 0 else most)
            high += coefficient * (most if coefficient > 0 else least)
        return low, high

    def _span(self, terms: Terms) -> tuple[int, int]:
        low, high = self.box(terms)
        if len(terms) == 2 and self.facts:
            scale = scale_of(terms)
            known = self.facts.get(divided(terms, scale))
            if known is not None:
                low = max(low, scale * (known[0] if scale > 0 else known[1]))
                high = min(high, scale * (known[1] if scale > 0 else known[0]))
        elif len(terms) > 2:
            for fact, (least, most) in self.facts.items():
                factor = coefficient_of(terms, fact[0][0]) // fact[0][1]
                if factor and coefficient_of(terms, fact[1][0]):
                    below, above = self.box(combine(terms, fact, -factor))
                    low = max(low, below + factor * (least if factor > 0 else most))
                    high = min(high, above + factor * (most if factor > 0 else least))
        return low, high

    def range(self, value: Linear) -> tuple[int, int]:
        low, high = self._span(value.terms)
        return low + value.constant, high + value.constant

    def range_against(self, value: Linear, least: int, most: int) -> tuple[int, int]:
        """Like `range`, but it may be looser where it lies wholly within these bounds, or wholly outside."""
        return self.range(value)

    def may_be_zero(self, value: Linear) -> bool:
        low, high = self.range_against(value, 0, 0)
        if low > 0 or high < 0 or not value.terms:
            return low == 0
        scale = scale_of(value.terms)
        if value.constant % scale:
            return False
        return not self.holes or (divided(value.terms, scale), -value.constant // scale) not in self.holes

    def assume_nonzero(self, value: Linear) -> bool:
        """Like `assume`, gives False if nothing can satisfy the store any more."""
        value = self.resolve(value)
        if not value.terms:
            return value.constant != 0
        low, high = self.range(value)
        if low == 0 or high == 0:
            return self.assume(value, low + (low == 0), high - (high == 0))
        scale = scale_of(value.terms)
        if low < 0 < high and value.constant % scale == 0:
            self.holes.add((divided(value.terms, scale), -value.constant // scale))
        return True

    def assume(self, value: Linear, low: int, high: int, depth: int = _PROPAGATION_DEPTH) -> bool:
        value = self.resolve(value)
        self._effort = 0 if depth == _PROPAGATION_DEPTH else self._effort + 1
        if not value.terms:
            return low <= value.constant <= high
        scale = scale_of(value.terms)
        terms = divided(value.terms, scale)
        low, high = _quotients(low - value.constant, high - value.constant, scale)
        least, most = self._span(terms)
        low, high = max(low, least), min(high, most)
        while self.holes and low <= high and ((terms, low) in self.holes or (terms, high) in self.holes):
            low, high = low + ((terms, low) in self.holes), high - ((terms, high) in self.holes)
        if low > high:
            return False
        if low == high:
            for symbol, coefficient in reversed(terms):
                if abs(coefficient) == 1:
                    rest = Linear(combine(terms, ((symbol, 1),), -coefficient), -low)
                    return self._solve(symbol, rest.times(-coefficient))
        if low == least and high == most:
            return True
        return self._record(terms, low, high, depth)

    def _record(self, terms: Terms, low: int, high: int, depth: int) -> bool:
        if len(terms) == 1:
            self.bounds[terms[0][0]] = (low, high)
        else:
            self.facts[terms] = (low, high)
        return depth == 0 or self._effort > _MOST_EFFORT or self._propagate(terms, low, high, depth - 1)

    def _propagate(self, terms: Terms, low: int, high: int, depth: int) -> bool:
        """Eliminates one symbol between the new constraint and each other that shares it."""
        consequences: list[tuple[Terms, int, int]] = []
        if len(terms) > 1:
            for symbol, coefficient in terms:
                below, above = self.box(combine(terms, ((symbol, 1),), -coefficient))
                consequences.append((((symbol, coefficient),), low - above, high - below))
        for fact, (least, most) in self.facts.items():
            for symbol, coefficient in terms:
                shared = coefficient_of(fact, symbol)
                if shared and shared % coefficient == 0 and fact != terms:
                    factor = -(shared // coefficient)
                    total = combine(fact, terms, factor)
                    if len(total) <= max(2, min(3, len(fact) - 1)):
                        below, above = (low, high) if factor > 0 else (high, low)
                        consequences.append((total, least + factor * below, most + factor * above))
        for total, least, most in consequences:  # noqa: SIM110
            if not self.assume(Linear(total, 0), least, most, depth):
                return False
        return True

    def _solve(self, symbol: int, value: Linear) -> bool:
        bounds, holes = self._eliminate(symbol, value)
        for terms, (low, high) in bounds:
            if not self.assume(Linear(terms, 0), low, high, 2 if len(terms) == 1 else 1):
                return False
        return all(self.assume_nonzero(Linear(terms, -excluded)) for terms, excluded in holes)

    def _eliminate(
        self, symbol: int, value: Linear
    ) -> tuple[list[tuple[Terms, tuple[int, int]]], list[tuple[Terms, int]]]:
        """Takes out the bounds and the holes that mention the symbol, which are to be assumed again."""
        own: Terms = ((symbol, 1),)
        self.solved[symbol] = value
        for other, known in self.solved.items():
            if known.terms and coefficient_of(known.terms, symbol):
                self.solved[other] = self.resolve(known)
        facts = [(terms, span) for terms, span in self.facts.items() if coefficient_of(terms, symbol)]
        holes = [hole for hole in self.holes if coefficient_of(hole[0], symbol)]
        for terms, _ in facts:
            del self.facts[terms]
        self.holes.difference_update(holes)
        return [(own, self.bounds.pop(symbol)), *facts], holes

    def restricted(self, kept: set[int]) -> Numbers:
        """Forgets all but these symbols, and those to which they are solved."""
        result = Numbers()
        result.symbols = self.symbols
        for symbol in kept:
            known = self.solved.get(symbol)
            if known is None:
                result.bounds[symbol] = self.bounds[symbol]
            else:
                result.solved[symbol] = known
                for other, _ in known.terms:
                    result.bounds[other] = self.bounds[other]
        for terms, span in self.facts.items():
            if result.knows(terms):
                result.facts[terms] = span
        result.holes = {hole for hole in self.holes if result.knows(hole[0])}
        return result

    def knows(self, terms: Terms) -> bool:
        for symbol, _ in terms:  # noqa: SIM110
            if symbol not in self.bounds:
                return False
        return True
