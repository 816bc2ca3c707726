"""LTL to a generalised Büchi automaton with acceptance on transitions, built on demand.

A state is the set of formulas that must hold from now on. A run is accepted if no `U` is put off
for ever (Couvreur, "On-the-fly verification of linear temporal logic", FM 1999).
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.temporal.formulas import Formula, normal_form

_NONE: frozenset[Formula] = frozenset()


class Move(NamedTuple):
    literals: tuple[tuple[Hashable, bool], ...]  #: each atom with the truth value that it must have
    target: int
    postponed: frozenset[Formula]


class _Term(NamedTuple):
    """One way to satisfy some formulas."""

    now: frozenset[Formula] = _NONE
    later: frozenset[Formula] = _NONE
    postponed: frozenset[Formula] = _NONE


class Automaton:
    """Accepts the runs that satisfy the formula. State 0 is initial."""

    def __init__(self, formula: Formula, budget: Budget) -> None:
        self._budget = budget
        self._states = [frozenset([normal_form(formula)])]
        self._numbers = {self._states[0]: 0}
        self._moves: dict[int, list[Move]] = {}

    def accepts_all(self, state: int) -> bool:
        return not self._states[state]

    def moves(self, state: int) -> list[Move]:
        if state not in self._moves:
            terms = [_Term()]
            # Sorted, so that the counterexample does not depend on the hashes of strings.
            for formula in sorted(self._states[state], key=str):
                terms = self._both(terms, self._expand(formula))
            self._moves[state] = [self._move(term) for term in terms]
        return self._moves[state]

    def _move(self, term: _Term) -> Move:
        if term.later not in self._numbers:
            self._numbers[term.later] = len(self._states)
            self._states.append(term.later)
        literals = tuple((f.operands[0].atom, False) if f.operands else (f.atom, True) for f in term.now)
        return Move(literals, self._numbers[term.later], term.postponed)

    def _expand(self, formula: Formula) -> list[_Term]:
        operator, itself = formula.operator, frozenset([formula])
        if operator in ("true", "false"):
            return [_Term()] if operator == "true" else []
        if operator in ("atom", "!"):
            return [_Term(now=itself)]
        if operator == "X":
            return [_Term(later=frozenset(formula.operands))]
        left, right = map(self._expand, formula.operands)
        if operator == "|":
            return left + right
        if operator == "&":
            return self._both(left, right)
        if operator == "U":
            return right + self._both(left, [_Term(later=itself, postponed=itself)])
        return self._both(right, [*left, _Term(later=itself)])

    def _both(self, left: list[_Term], right: list[_Term]) -> list[_Term]:
        """The consistent conjunctions, without those that ask more than an earlier one."""
        terms: list[_Term] = []
        for one in left:
            for other in right:
                self._budget.spend()
                term = _Term(one.now | other.now, one.later | other.later, one.postponed | other.postponed)
                clashes = any(f.operands and f.operands[0] in term.now for f in term.now)
                if not clashes and not any(all(map(frozenset.issubset, old, term)) for old in terms):
                    terms.append(term)
        return terms
