"""Judges a temporal formula along one run, by progression (Bacchus and Kabanza, 2000).

What the rest of the run still owes is a disjunction of conjunctions of signed subformulas. A run that has
returned repeats its last state for ever. A test that is undefined neither refutes nor proves.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from heapwright.engines.bounded.contracts.footprints import Footprints
from heapwright.engines.bounded.contracts.terms import Beyond, Names, Undefined
from heapwright.forms.logic import TEMPORAL, Operation, Quantifier, Term, Variable, subterms
from heapwright.semantics.memory import Pointer


class Debt(NamedTuple):
    term: Term
    is_positive: bool = True
    bound: tuple[tuple[Variable, int | tuple[int, int]], ...] = ()


Debts: TypeAlias = frozenset[frozenset[Debt]]
PAID: Debts = frozenset([frozenset()])
BROKEN: Debts = frozenset()


def owing(debt: Debt) -> Debts:
    return frozenset([frozenset([debt])])


def is_put_off(cycle: list[Debts]) -> bool:
    """Whether all through a cycle of states one thing is owed that must come some time."""
    common = frozenset.intersection(*(case for debts in cycle for case in debts))
    owed = [part for debts in cycle for case in debts for debt in case for part in subterms(debt.term)]
    # After a `next`, a debt may be paid and made again in one step.
    return not any(isinstance(part, Operation) and part.operator == "next" for part in owed) and any(
        isinstance(debt.term, Operation) and (debt.term.operator == "always") != debt.is_positive
        for debt in common
    )


class Progression:
    def __init__(self, terms: Footprints, is_last: bool) -> None:
        self._terms = terms
        self._is_last = is_last
        self.doubt = ""

    def after(self, debts: Debts) -> Debts:
        """What is owed from the next state on."""
        ordered = sorted((sorted(case, key=_rank) for case in debts), key=lambda case: [*map(_rank, case)])
        return _joined(False, [_joined(True, [self._step(debt) for debt in case]) for case in ordered])

    def _step(self, debt: Debt) -> Debts:
        term, sign, bound = debt
        names: Names = {
            **self._terms.names,
            **{v: Pointer(*x) if isinstance(x, tuple) else x for v, x in bound},
        }
        if not _is_temporal(term):
            try:
                return PAID if self._terms.is_true(term, names) == sign else BROKEN
            except Undefined as reason:
                self.doubt = f"a test has no value in some state: {reason}"
                return PAID
        if isinstance(term, Quantifier):
            cases = [_frozen(term.variables, inner) for inner in self._terms.instances(term, names)]
            return _joined(
                term.is_universal == sign, [self._step(Debt(term.body, sign, bound + c)) for c in cases]
            )
        if not isinstance(term, Operation) or term.operator not in (
            "!",
            "&&",
            "||",
            "==>",
            "<==>",
            *TEMPORAL,
        ):
            raise Beyond("a temporal operator stands inside a term")
        return self._modal(term, debt) if term.operator in TEMPORAL else self._boolean(term, debt)

    def _boolean(self, term: Operation, debt: Debt) -> Debts:
        sign = debt.is_positive

        def part(index: int, is_positive: bool) -> Debts:
            return self._step(Debt(term.operands[index], is_positive, debt.bound))

        if term.operator == "!":
            return part(0, not sign)
        if term.operator == "==>":
            return _joined(not sign, [part(0, not sign), part(1, sign)])
        if term.operator == "<==>":
            return _joined(
                False, [_joined(True, [part(0, side), part(1, side == sign)]) for side in (True, False)]
            )
        return _joined((term.operator == "&&") == sign, [part(n, sign) for n in range(len(term.operands))])

    def _modal(self, term: Operation, debt: Debt) -> Debts:
        operator, sign = term.operator, debt.is_positive
        if operator == "terminated":
            return PAID if self._is_last == sign else BROKEN
        main = debt._replace(term=term.operands[-1])
        if self._is_last:
            return self._step(main)
        if operator == "next":
            return owing(main)
        later = owing(debt)
        if operator == "until":
            later = _joined(sign, [self._step(debt._replace(term=term.operands[0])), later])
        return _joined((operator == "always") == sign, [self._step(main), later])


def _joined(is_conjunction: bool, parts: Iterable[Debts]) -> Debts:
    cases = PAID if is_conjunction else BROKEN
    for part in parts:
        cases = frozenset(one | other for one in cases for other in part) if is_conjunction else cases | part
        cases = frozenset(case for case in cases if not any(other < case for other in cases))
    return cases


def _rank(debt: Debt) -> tuple[int, bool, str]:
    """A run and its replay must read unwritten memory in the same order."""
    return id(debt.term), debt.is_positive, str([value for _, value in debt.bound])


def _frozen(variables: list[Variable], names: Names) -> tuple[tuple[Variable, int | tuple[int, int]], ...]:
    bound: list[tuple[Variable, int | tuple[int, int]]] = []
    for variable in variables:
        value = names[variable]
        if not isinstance(value, int | Pointer):
            raise Beyond(f"`{variable.name}` ranges over numbers that depend on the input")
        bound.append((variable, value if isinstance(value, int) else (value.block, value.offset)))
    return tuple(bound)


@lru_cache(4096)
def _is_temporal(term: Term) -> bool:
    return any(isinstance(part, Operation) and part.operator in TEMPORAL for part in subterms(term))
