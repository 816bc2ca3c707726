"""Proof search: match, split cases, find lemmas, unfold, and close cycles by induction.

Every sequent on a branch describes the same heap, so an ancestor may be assumed of any strictly
smaller part of it. The sequent at which a branch first unfolds may also be assumed of the whole heap,
where the atom that it unfolded is matched by one of that atom's descendants. So each cycle in a proof
lowers the pair (size of the heap, height of that one atom's derivation). Allowing the second kind of
step to two sequents on one branch would be unsound: each could undo the other's descent.

Splitting and unfolding lose nothing, so a counter-model of any sequent is one of the root.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heapwright.budget import Budget
from heapwright.engines.sl.entailment.bases import System
from heapwright.engines.sl.entailment.chart import (
    DEFINITION,
    HYPOTHESIS,
    LEMMA,
    OUTSIDE,
    Chart,
    Fact,
    Rule,
)
from heapwright.engines.sl.entailment.clauses import Atom, Clause, Pair
from heapwright.engines.sl.entailment.conjectures import conclusions, premises
from heapwright.engines.sl.entailment.countermodels import falsify, samples
from heapwright.engines.sl.entailment.goals import Goal
from heapwright.engines.sl.entailment.satisfiability import Normal, emptiness_test, normalise, witness
from heapwright.engines.sl.entailment.translation import GOAL
from heapwright.result import GaveUp

_SHRINKING_SAMPLES = 6


class Proof(NamedTuple):
    sequent: Clause
    step: str  #: contradiction, match, split, unfold or rewrite
    premises: tuple[Proof, ...] = ()
    match: Fact | None = None  #: what was matched or rewritten
    terms: tuple[int, ...] = ()  #: the pair that was split, or the place that was unfolded


class Effort(NamedTuple):
    unfoldings: int  #: on one branch
    nesting: int  #: how deep lemmas may rest on further new lemmas
    width: int  #: the atoms in the premise of a conjecture


class Falsified(Exception):
    """Carries cells that satisfy the left side, and in which the right side was not found."""

    def __init__(self, cells: Clause) -> None:
        self.cells = cells


class Theory:
    """Definitions, and all that has been learnt about them. It outlives a question."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.lemmas: dict[Rule, Proof] = {}
        self.admitted: list[Rule] = []  #: the lemmas that users gave
        self.conjectures: dict[tuple[Clause, tuple[str, ...]], list[Clause]] = {}
        self.settled: set[Clause] = set()  #: conjectures that are proved
        self.tried: dict[Clause, Effort] = {}
        self._definitions: dict[str, list[Rule]] = {}

    def definitions(self, symbols: tuple[str, ...]) -> list[Rule]:
        for symbol in symbols:
            if symbol not in self._definitions:
                self._definitions[symbol] = [Rule(case, DEFINITION) for case in self.system.cases[symbol]]
        return [rule for symbol in symbols for rule in self._definitions[symbol]]


class Search:
    """The search for a proof of one goal."""

    def __init__(self, theory: Theory, goal: Goal, budget: Budget, refute: bool) -> None:
        self.theory = theory
        self.system = theory.system
        self.goal = goal
        self.budget = budget
        self.refute = refute  #: look for a counter-model wherever matching fails
        self.definitions = theory.definitions(goal.symbols)
        self.stuck: Clause | None = None

    def prove(self, sequent: Clause, effort: Effort, hypotheses: tuple[Rule, ...] = ()) -> Proof | None:
        left = normalise(sequent, self.system, self.budget)
        if left is None:
            return Proof(sequent, "contradiction")
        sequent = left.clause
        chart, match = self._match(left, hypotheses)
        if match is None or match.assumed:
            if witness(sequent, self.system, self.budget) is None:
                return Proof(sequent, "contradiction")
            if self.refute:
                self.look_for_countermodel(sequent, 1)
        while (match is None or match.assumed) and self._learn(chart, effort):
            chart, match = self._match(left, hypotheses)
        if match is not None and not match.assumed:
            return Proof(sequent, "match", match=match)
        if terms := self._open_case(left, match):
            if not hypotheses:
                hypotheses = self._assuming(sequent, hypotheses, None)
            cases = [sequent.merged([terms]), sequent.separated([terms])]
            return self._all(Proof(sequent, "split", terms=terms), cases, effort, hypotheses)
        proof = self._unfold(left, chart, effort, hypotheses) if effort.unfoldings else None
        if proof is None and self.stuck is None:
            self.stuck = sequent
        return proof

    def look_for_countermodel(self, sequent: Clause, tries: int) -> None:
        for cells in samples(sequent, tries, self.system, self.budget):
            if found := falsify(cells, self.goal, self.definitions, self.system, self.budget):
                raise Falsified(found)

    def smaller_countermodel(self, sequent: Clause, best: Clause) -> Clause:
        for cells in samples(sequent, _SHRINKING_SAMPLES, self.system, self.budget):
            if len(cells.clause.body) < len(best.body):
                best = falsify(cells, self.goal, self.definitions, self.system, self.budget) or best
        return best

    def _match(self, left: Normal, hypotheses: tuple[Rule, ...]) -> tuple[Chart, Fact | None]:
        admitted, symbols = self.theory.admitted, self.goal.symbols
        learnt = [
            rule for rule in self.theory.lemmas if rule.clause.head[0] in symbols and rule not in admitted
        ]
        chart = Chart(left, [*self.definitions, *admitted, *learnt, *hypotheses], self.budget)
        return chart, self.goal.match(chart)

    def _all(
        self, step: Proof, cases: list[Clause], effort: Effort, hypotheses: tuple[Rule, ...]
    ) -> Proof | None:
        proofs = []
        for case in cases:
            proof = self.prove(case, effort, hypotheses)
            if proof is None:
                return None
            proofs.append(proof)
        return step._replace(premises=tuple(proofs))

    def _assuming(
        self, sequent: Clause, hypotheses: tuple[Rule, ...], induction: Atom | None
    ) -> tuple[Rule, ...]:
        if sequent.head[0] not in self.goal.symbols:
            return hypotheses
        return (*hypotheses, Rule(sequent, HYPOTHESIS, induction=induction))

    def _open_case(self, left: Normal, match: Fact | None) -> Pair | None:
        """An equality on which the match depends, or else one that says whether an atom is empty."""
        assumed = match.assumed if match else ()
        tests = {place: test for place in left.options if (test := emptiness_test(left, place))}
        for first, second in assumed:
            if first != OUTSIDE:
                return first, second
            for place, test in tests.items():
                if any(second in option.allocated for option in left.options[place]):
                    return test
        # Such splits lead to counter-models, but in a lemma they only make the hypothesis too special.
        return next(iter(tests.values()), None) if self.refute else None

    def _unfold(
        self, left: Normal, chart: Chart, effort: Effort, hypotheses: tuple[Rule, ...]
    ) -> Proof | None:
        sequent = left.clause
        effort = effort._replace(unfoldings=effort.unfoldings - 1)
        first = not any(hypothesis.induction for hypothesis in hypotheses)
        for place in left.options:
            atom = sequent.body[place]
            marked = sequent._replace(descendants=1 << place) if first else sequent
            cases = [marked.unfolded(place, case) for case in self.system.cases[atom[0]]]
            assumed = self._assuming(sequent, hypotheses, atom if first else None)
            if proof := self._all(Proof(sequent, "unfold", terms=(place,)), cases, effort, assumed):
                return proof
        for fact, cases in self._rewritings(sequent, chart):
            # Rewriting may lose information: what is false after it need not have been false before.
            search = Search(self.theory, self.goal, self.budget, refute=False)
            if proof := search._all(Proof(sequent, "rewrite", match=fact), cases, effort, hypotheses):
                return proof
        return None

    def _rewritings(self, sequent: Clause, chart: Chart) -> Iterator[tuple[Fact, list[Clause]]]:
        """Applies a user's lemma whose right side is a formula, which matching alone cannot use."""
        for fact in chart.facts.values():
            symbol = fact.atom[0]
            if symbol[0] == GOAL and fact.rule in self.theory.admitted and not fact.assumed:
                rest = [atom for place, atom in enumerate(sequent.body) if not fact.mask >> place & 1]
                rewritten = sequent._replace(body=(fact.atom, *rest), descendants=0)
                yield fact, [rewritten.unfolded(0, case) for case in self.system.cases[symbol]]

    def _learn(self, chart: Chart, effort: Effort) -> bool:
        """Proves a lemma that adds a fact to the chart, if it can."""
        if not effort.nesting:
            return False
        theory = self.theory
        for premise, origin, mask in premises(chart, effort.width):
            key = premise, self.goal.symbols
            if key not in theory.conjectures:
                theory.conjectures[key] = conclusions(premise, self.definitions, self.system, self.budget)
            for conjecture in theory.conjectures[key]:
                symbol, variables = conjecture.head
                known = chart.facts.get(((symbol, tuple(origin[v] for v in variables)), mask))
                if (known is None or known.assumed) and self._establish(conjecture, effort):
                    return True
        return False

    def _establish(self, conjecture: Clause, effort: Effort) -> bool:
        """Whether the attempt has taught any lemma, be it only one that was found on the way."""
        theory = self.theory
        effort = Effort(effort.width, effort.nesting - 1, effort.width)
        if conjecture in theory.settled or theory.tried.get(conjecture, ()) >= effort:
            return False
        known = len(theory.lemmas)
        # Marked before the attempt, so that the attempt does not conjecture it again.
        theory.tried[conjecture] = effort
        try:
            proof = self._attempt(conjecture, effort)
        except GaveUp:
            del theory.tried[conjecture]
            raise
        if proof is not None:
            theory.settled.add(conjecture)
            # What matching already finds would only slow it down as a rule of its own.
            if proof.step != "match":
                theory.lemmas[Rule(conjecture, LEMMA, str(len(theory.lemmas) + 1))] = proof
        return len(theory.lemmas) > known

    def _attempt(self, conjecture: Clause, effort: Effort) -> Proof | None:
        symbols = tuple(self.system.reachable([conjecture.head[0]]))
        search = Search(self.theory, Goal(symbols, []), self.budget, refute=False)
        for nesting in sorted({0, effort.nesting}):
            for unfoldings in range(1, effort.unfoldings + 1):
                if proof := search.prove(conjecture, Effort(unfoldings, nesting, effort.width)):
                    return proof
        return None
