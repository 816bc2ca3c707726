"""Guesses lemmas: composition, conversion between predicates, and their mixtures.

The premise of a conjecture is a few neighbouring facts of a sequent that is stuck, cut loose from
their context. Its conclusion is whatever holds of all of some sample models of the premise, and its
side conditions are those on which the samples relied. A conjecture is used only once it is proved.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from heapwright.budget import Budget
from heapwright.engines.sl.entailment.bases import System
from heapwright.engines.sl.entailment.chart import Chart, Fact, Rule
from heapwright.engines.sl.entailment.clauses import NOTHING, Atom, Clause, Pair, is_cell, pair
from heapwright.engines.sl.entailment.countermodels import samples
from heapwright.engines.sl.entailment.satisfiability import Normal

_SAMPLES = 10


def premises(chart: Chart, width: int) -> Iterator[tuple[Clause, list[int], int]]:
    """Premises of up to `width` atoms, each with the terms and the mask that it was generalised from."""
    facts = [fact for fact in chart.facts.values() if fact.mask and not fact.assumed]
    given = [fact for fact in facts if fact.rule is None]
    groups: list[tuple[Fact, ...]] = [(fact,) for fact in facts]
    for size in range(1, width + 1):
        if size > 1:
            groups = [(*group, fact) for group in groups for fact in _neighbours(group, given, chart.budget)]
        for group in groups:
            atoms = sorted(fact.atom for fact in group)
            if all(map(is_cell, atoms)):
                continue
            mask = sum(fact.mask for fact in group)
            yield (*_generalise(atoms, keep_nil=False), mask)
            if any(0 in terms for _, terms in atoms):
                yield (*_generalise(atoms, keep_nil=True), mask)


def _neighbours(group: tuple[Fact, ...], given: list[Fact], budget: Budget) -> list[Fact]:
    budget.spend()
    mask = sum(fact.mask for fact in group)
    terms = {term for fact in group for term in fact.atom[1] if term}
    return [fact for fact in given if not fact.mask & mask and not terms.isdisjoint(fact.atom[1])]


def _generalise(atoms: list[Atom], keep_nil: bool) -> tuple[Clause, list[int]]:
    origin = [0]
    body: list[Atom] = []
    for symbol, terms in atoms:
        variables = []
        for term in terms:
            if term in origin and (term or keep_nil):
                variables.append(origin.index(term))
            else:
                variables.append(len(origin))
                origin.append(term)
        body.append((symbol, tuple(variables)))
    return Clause(NOTHING, tuple(body), frozenset(), len(origin), names=tuple(range(len(origin)))), origin


def conclusions(premise: Clause, rules: list[Rule], system: System, budget: Budget) -> list[Clause]:
    """The conjectures with this premise that all samples bear out."""
    candidates: dict[Atom, Clause] | None = None
    for sample in samples(premise, _SAMPLES, system, budget):
        names = sample.clause.names
        chart = Chart(sample, rules, budget)
        chart.assume()
        if candidates is None:
            heads = _heads(chart, names)
            candidates = {h: premise._replace(head=h, names=()) for h in heads if (h,) != premise.body}
        for head, conjecture in list(candidates.items()):
            fact = chart.facts.get(((head[0], tuple(names[term] for term in head[1])), chart.whole))
            guarded = fact and _guard(conjecture, fact.assumed, sample)
            if guarded:
                candidates[head] = guarded
            else:
                del candidates[head]
        if not candidates:
            break
    return list((candidates or {}).values())


def _heads(chart: Chart, names: tuple[int, ...]) -> Iterator[Atom]:
    """What the whole sample satisfies, in terms of the premise's variables."""
    for (symbol, terms), mask in chart.facts:
        if mask == chart.whole and not is_cell((symbol, terms)):
            choices = [[v for v, value in enumerate(names) if value == term] for term in terms]
            for variables in product(*choices):
                chart.budget.spend()
                yield symbol, variables


def _guard(conjecture: Clause, assumed: tuple[Pair, ...], sample: Normal) -> Clause | None:
    """Adds side conditions that imply the disequalities which a sample needed."""
    names = sample.clause.names
    variable = {names[v]: v for v in (*range(len(names)), *conjecture.head[1], *conjecture.outside)}
    for a, b in assumed:
        if a in sample.owner:
            a, b = b, a
        if a in variable and b in sample.owner:
            conjecture = conjecture._replace(outside=conjecture.outside | {variable[a]})
        elif a in variable and b in variable:
            conjecture = conjecture.separated([pair(variable[a], variable[b])])
        else:
            return None
    return conjecture
