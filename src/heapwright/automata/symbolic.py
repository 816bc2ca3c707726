# compiled: monadic
"""From formulas to minimal deterministic automata whose letters have one bit for each free variable.

This is the decision procedure of Büchi and of Thatcher and Wright, as MONA runs it: a connective is a
product, and a quantifier a projection and a subset construction. An automaton numbers its levels from 0,
so an operation is done once for all formulas that differ only in the names of their variables.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Final, NamedTuple

from heapwright.automata import formula as logic
from heapwright.automata.formula import FALSE, TRUE, UNDEFINED, Formula
from heapwright.automata.mtbdd import LEVELS
from heapwright.budget import Budget
from heapwright.result import GaveUp

#: What an operator makes of each value, or of each pair of values at `3 * first + second`.
_TABLES: Final = {
    logic.NOT: [UNDEFINED, TRUE, FALSE],
    logic.RESTRICT: [UNDEFINED, UNDEFINED, TRUE],
    logic.AND: [UNDEFINED] * 4 + [FALSE, FALSE, UNDEFINED, FALSE, TRUE],
    logic.IFF: [UNDEFINED] * 4 + [TRUE, FALSE, UNDEFINED, FALSE, TRUE],
}


class Example(NamedTuple):
    """The bits of the truth values, and the letter at each position: a number, or a path such as `01`."""

    truths: int
    letters: dict[int | str, int]


class SymbolicAutomaton:
    """It gives each word or tree one of three values, which letters of zeros at its ends never change."""

    def __init__(self, size: int) -> None:
        self.size = size

    def revalue(self, table: list[int], budget: Budget) -> SymbolicAutomaton:
        raise NotImplementedError

    def product(
        self, mine: list[int], other: SymbolicAutomaton, theirs: list[int], table: list[int], budget: Budget
    ) -> SymbolicAutomaton:
        """`mine` and `theirs` say which level of the result each level becomes."""
        raise NotImplementedError

    def project(self, level: int, budget: Budget) -> SymbolicAutomaton:
        """Takes the greatest value over all bits at this level. Later levels move down by one."""
        raise NotImplementedError

    def example(self, value: int, budget: Budget) -> Example | None:
        """One of the least size that has this value."""
        raise NotImplementedError


class Compiled:
    """Level `n` of the automaton is the variable `variables[n]`, and these ascend."""

    def __init__(self, automaton: SymbolicAutomaton, variables: list[int]) -> None:
        self.automaton = automaton
        self.variables = variables


class Compiler:
    """`atoms` makes an atom's automaton from its kind, its constant and the level of each argument."""

    def __init__(
        self, atoms: Callable[[str, int, list[int], Budget], SymbolicAutomaton], budget: Budget
    ) -> None:
        self._atoms = atoms
        self._budget = budget
        self._formulas: dict[Formula, Compiled] = {}
        self._operations: dict[Hashable, SymbolicAutomaton] = {}
        self.largest = 0

    def compile(self, formula: Formula) -> Compiled:
        compiled = self._formulas.get(formula)
        if compiled is None:
            self._budget.spend()
            compiled = self._formulas[formula] = self._translate(formula)
            self.largest = max(self.largest, compiled.automaton.size)
        return compiled

    def _translate(self, formula: Formula) -> Compiled:
        kind = formula.kind
        if not formula.parts:
            return self._atom(formula)
        if kind == logic.EXISTS or kind == logic.DEFINE:
            return self._quantify(formula)
        parts = [self.compile(part) for part in formula.parts]
        if kind == logic.AND or kind == logic.IFF:
            return self._join(kind, parts)
        key = (kind, parts[0].automaton)
        if key not in self._operations:
            self._operations[key] = parts[0].automaton.revalue(_TABLES[kind], self._budget)
            if kind == logic.NOT:
                self._operations[kind, self._operations[key]] = parts[0].automaton
        return Compiled(self._operations[key], parts[0].variables)

    def _atom(self, formula: Formula) -> Compiled:
        variables = sorted(formula.free)
        levels = [
            -1 if argument == logic.ORIGIN else variables.index(argument) for argument in formula.variables
        ]
        key = (formula.kind, formula.constant, tuple(levels))
        if key not in self._operations:
            self._operations[key] = self._atoms(formula.kind, formula.constant, levels, self._budget)
        return Compiled(self._operations[key], variables)

    def _join(self, kind: str, parts: list[Compiled]) -> Compiled:
        left = parts[0]
        for right in parts[1:]:
            variables = sorted({*left.variables, *right.variables})
            if len(variables) >= LEVELS:
                raise GaveUp(f"a subformula has more free variables than the limit of {LEVELS - 1}")
            mine = [variables.index(variable) for variable in left.variables]
            theirs = [variables.index(variable) for variable in right.variables]
            key = (kind, left.automaton, tuple(mine), right.automaton, tuple(theirs))
            if key not in self._operations:
                table = _TABLES[kind]
                self._operations[key] = left.automaton.product(
                    mine, right.automaton, theirs, table, self._budget
                )
            left = Compiled(self._operations[key], variables)
        return left

    def _quantify(self, formula: Formula) -> Compiled:
        """Removes each variable from just the conjuncts that have it, those with the fewest others first."""
        bound = dict.fromkeys(formula.variables)
        conjuncts: dict[Formula, None] = {}
        _flatten(formula.parts[0], bound, conjuncts)
        parts = [self.compile(conjunct) for conjunct in conjuncts]
        while bound:
            self._budget.spend(len(parts))
            variable = _narrowest(list(bound), parts)
            del bound[variable]
            bucket = [part for part in parts if variable in part.variables]
            if bucket:
                place = parts.index(bucket[0])
                parts = [part for part in parts if variable not in part.variables]
                parts.insert(place, self._project(self._join(logic.AND, bucket), variable))
        return self._join(logic.AND, parts)

    def _project(self, body: Compiled, variable: int) -> Compiled:
        level = body.variables.index(variable)
        key = (logic.EXISTS, body.automaton, level)
        if key not in self._operations:
            self._operations[key] = body.automaton.project(level, self._budget)
        return Compiled(self._operations[key], body.variables[:level] + body.variables[level + 1 :])


def _flatten(formula: Formula, bound: dict[int, None], conjuncts: dict[Formula, None]) -> None:
    """Only conjuncts that mention a bound variable are taken apart; the others may be shared."""
    divisible = formula.kind == logic.AND or (formula.kind == logic.DEFINE and len(formula.variables) > 2)
    if divisible and not formula.free.isdisjoint(bound):
        bound.update(dict.fromkeys(formula.variables))
        for part in formula.parts:
            _flatten(part, bound, conjuncts)
    else:
        conjuncts[formula] = None


def _narrowest(candidates: list[int], parts: list[Compiled]) -> int:
    neighbours: dict[int, set[int]] = {variable: set() for variable in candidates}
    for part in parts:
        for variable in part.variables:
            if variable in neighbours:
                neighbours[variable].update(part.variables)
    best = candidates[-1]
    for variable in reversed(candidates):
        if len(neighbours[variable]) < len(neighbours[best]):
            best = variable
    return best


def arguments(letter: int, levels: list[int]) -> int:
    """The bits of an atom's arguments in a letter. The origin is encoded as the set of all positions."""
    bits = 0
    for index, level in enumerate(levels):
        if level < 0 or letter >> level & 1:
            bits |= 1 << index
    return bits
