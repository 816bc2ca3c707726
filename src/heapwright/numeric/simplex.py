# compiled: sl
"""The simplex method with bounded variables, in exact arithmetic, for small systems that grow row by row.

The tableau always stands at a feasible point, so each question starts from where the last one ended. A
variable that is not basic has a whole value. Bland's rule keeps the pivots from going round in a circle.
"""

from __future__ import annotations

from math import gcd
from typing import Final

from heapwright.numeric.linear import INFINITY, Terms

_ROWS_A_STEP: Final = 4


class Row:
    """A sum of variables that are not basic, over a positive denominator. It is never changed."""

    def __init__(self, factors: dict[int, int], denominator: int) -> None:
        common = denominator
        for factor in factors.values():
            if common == 1:
                break
            common = gcd(common, factor)
        self.factors = factors if common == 1 else {name: k // common for name, k in factors.items()}
        self.denominator = denominator // common

    def substituted(self, variable: int, value: Row) -> Row:
        weight, scale = self.factors[variable], value.denominator
        factors = self.factors.copy() if scale == 1 else {name: k * scale for name, k in self.factors.items()}
        del factors[variable]
        for name, factor in value.factors.items():
            total = factors.get(name, 0) + weight * factor
            if total:
                factors[name] = total
            else:
                del factors[name]
        return Row(factors, self.denominator * scale)


class Effort:
    """The steps that some tableaux have taken, since these were last charged to a budget."""

    def __init__(self) -> None:
        self.steps = 0

    def take(self) -> int:
        steps, self.steps = self.steps // _ROWS_A_STEP, 0
        return steps


class Tableau:
    """The variables above 0 are symbols. Those below it stand for the sums that have bounds."""

    def __init__(self, effort: Effort) -> None:
        self._effort = effort
        self._rows: dict[int, Row] = {}
        self._values: dict[int, int] = {}
        self._sums: dict[Terms, int] = {}
        self.lows: dict[int, int] = {}
        self.highs: dict[int, int] = {}

    def copy(self) -> Tableau:
        twin = Tableau(self._effort)
        twin._rows, twin._values, twin._sums = self._rows.copy(), self._values.copy(), self._sums.copy()
        twin.lows, twin.highs = self.lows.copy(), self.highs.copy()
        return twin

    def declare(self, symbol: int, low: int, high: int) -> None:
        self.lows[symbol], self.highs[symbol] = low, max(low, high)
        self._values[symbol] = max(low, min(0, high))

    def constrain(self, terms: Terms, low: int, high: int) -> bool:
        """Gives False, and leaves out the bound, if no point meets it."""
        variable = terms[0][0] if len(terms) == 1 and terms[0][1] == 1 else self._sums.get(terms, 0)
        if not variable:
            variable = self._sums[terms] = -1 - len(self._sums)
            self._rows[variable] = self._row(terms)
            self.lows[variable], self.highs[variable] = -INFINITY << 64, INFINITY << 64
        if low > self.lows[variable]:
            if not self._reaches(variable, 1, low):
                return False
            self.lows[variable] = low
        if high < self.highs[variable]:
            if not self._reaches(variable, -1, -high):
                return False
            self.highs[variable] = high
        return True

    def _reaches(self, variable: int, sign: int, goal: int) -> bool:
        objective = self._row(((variable, sign),))
        return self._numerator(objective) >= goal * objective.denominator or self._climb(objective) >= goal

    def maximum(self, terms: Terms) -> int:
        """Over the rationals, rounded down."""
        return self._climb(self._row(terms))

    def _row(self, terms: Terms) -> Row:
        row = Row(dict(terms), 1)
        for variable, _ in terms:
            basic = self._rows.get(variable)
            if basic is not None:
                row = row.substituted(variable, basic)
        return row

    def _numerator(self, row: Row) -> int:
        total = 0
        for variable, factor in row.factors.items():
            total += factor * self._values[variable]
        return total

    def _climb(self, objective: Row) -> int:
        while True:
            self._effort.steps += 1
            entering = 0
            for variable, factor in objective.factors.items():
                limit = self.highs[variable] if factor > 0 else self.lows[variable]
                if (not entering or variable < entering) and self._values[variable] != limit:
                    entering = variable
            if not entering:
                return self._numerator(objective) // objective.denominator
            if self._move(entering, objective.factors[entering] > 0):
                objective = objective.substituted(entering, self._rows[entering])

    def _move(self, entering: int, is_upwards: bool) -> bool:
        """As far as any bound allows. Tells whether that has made the variable basic."""
        leaving, limit = entering, self.highs[entering] if is_upwards else self.lows[entering]
        room, pace = abs(limit - self._values[entering]), 1  # It may move by their quotient.
        for variable, row in self._rows.items():
            factor = row.factors.get(entering, 0)
            if factor:
                bound = self.highs[variable] if (factor > 0) == is_upwards else self.lows[variable]
                gap, speed = abs(bound * row.denominator - self._numerator(row)), abs(factor)
                excess = gap * pace - room * speed
                if excess < 0 or (excess == 0 and variable < leaving):
                    leaving, limit, room, pace = variable, bound, gap, speed
        self._values[leaving] = limit
        if leaving != entering:
            self._pivot(entering, leaving)
        return leaving != entering

    def _pivot(self, entering: int, leaving: int) -> None:
        old = self._rows.pop(leaving)
        sign = 1 if old.factors[entering] > 0 else -1
        factors = {name: -sign * factor for name, factor in old.factors.items() if name != entering}
        factors[leaving] = sign * old.denominator
        new = Row(factors, sign * old.factors[entering])
        for variable, row in self._rows.items():
            if entering in row.factors:
                self._rows[variable] = row.substituted(entering, new)
                self._effort.steps += 1
        self._rows[entering] = new
        del self._values[entering]
