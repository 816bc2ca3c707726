"""The order in which Z3 is asked: cheap attempts first, and lemmas only when they are needed.

Most lemmas follow at once from definitions. They add nothing but instances, so they come last.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.axioms import Background, show_statement
from heapwright.engines.vcgen.c.obligations import Obligation
from heapwright.engines.vcgen.c.theory import Theory
from heapwright.engines.vcgen.c.triggers import OVER_NUMBERS, show
from heapwright.engines.vcgen.commands import Procedure
from heapwright.engines.vcgen.prover import TRIGGERS_ONLY, Attempt, Failure, Prover
from heapwright.forms.commands import NOWHERE
from heapwright.forms.logic import Apply, Clause, Definition, Lemma, Term, subterms


def _options(depth: int, eager: int = 4) -> str:
    """`depth` limits the summed weights of the instantiations behind a term."""
    eagerly = f"(set-option :smt.qi.eager_threshold {eager})"
    return f"{TRIGGERS_ONLY}{eagerly}(set-option :smt.qi.lazy_threshold {depth})"


BRIEF, SHALLOW, MIDDLE, DEEP = _options(8), _options(12), _options(18), _options(30)
UNFOLDING = _options(150)  # about 20 turns of a recursive definition
BY_MODELS = SHALLOW + f'(set-option :smt.mbqi true)(set-option :smt.mbqi.id "{OVER_NUMBERS}")'
DEFAULTS = _options(20, eager=10) + '(set-option :smt.mbqi.id "")'

_CHEAP = 300_000
GLANCE = Attempt(15_000, SHALLOW)
FIRST = Attempt(150_000, SHALLOW)
EXPANDED = [Attempt(_CHEAP, depth) for depth in (SHALLOW, BRIEF, DEEP)]


def whole(assertions: int) -> Attempt:
    """For all of a function at once. In long code each cell may be carried over each store."""
    return Attempt(min(max(_CHEAP, 100 * assertions**2), 30 * _CHEAP), MIDDLE)


def _applied(term: Term) -> set[Definition]:
    return {part.definition for part in subterms(term) if isinstance(part, Apply)}


class Strategy:
    """`lemmas` are those that may be used so far."""

    def __init__(self, background: Background, budget: Budget) -> None:
        self.background = background
        self.lemmas: list[Lemma] = []
        self._axioms: list[Lemma] = []
        self._budget = budget
        self._texts: dict[Lemma, str] = {}
        self._is_plain: dict[Lemma, bool] = {}
        background.solver.send(SHALLOW)

    def take_axiom(self, axiom: Lemma) -> None:
        self._axioms.append(axiom)
        self.background.solver.send(self.axioms([axiom]))

    @cached_property
    def expanded(self) -> Strategy:
        """Expands every predicate. Then a witness is found by what it reads, and not by its predicates."""
        theory = self.background.theory
        twin = Strategy(
            Background(Theory(theory.specification, theory.memory, True), self._budget), self._budget
        )
        for axiom in self._axioms:
            twin.take_axiom(axiom)
        return twin

    def prover(
        self, procedure: Procedure[Obligation], observed: list[str] | None = None
    ) -> Prover[Obligation]:
        prover = Prover(self.background.solver, procedure, self._budget, observed or ())
        self.background.provide(prover.text + " ".join(observed or ()))
        return prover

    def goal(
        self, formula: terms.Smt, hypothesis: terms.Smt = terms.TRUE, observed: Sequence[terms.Smt] = ()
    ) -> Prover[Obligation]:
        """A prover of one formula. Its free variables may have any values."""
        procedure: Procedure[Obligation] = Procedure()
        free = {
            name: f"{{x{str(name)[1:]}}}" for name in terms.free_variables((formula, hypothesis, *observed))
        }
        for name, reference in free.items():
            procedure.declare(reference[1:-1], terms.SORTS[str(name)[1]])
        procedure.assume(show(terms.substitute(hypothesis, free)))
        procedure.check(
            show(terms.substitute(formula, free), False), Obligation("", NOWHERE, "", ""), terms.TRUE
        )
        return self.prover(procedure, [free[name] for name in observed])

    def is_plain(self, lemma: Lemma) -> bool:
        """Whether the lemma follows quickly from the definitions alone."""
        if lemma not in self._is_plain:
            with self.goal(self.background.theory.statement(lemma).body) as prover:
                self._is_plain[lemma] = prover.proves_all(prover.assertions, GLANCE)
        return self._is_plain[lemma]

    def axioms(self, lemmas: list[Lemma]) -> str:
        for lemma in lemmas:
            if lemma not in self._texts:
                self._texts[lemma] = show_statement(self.background.theory.statement(lemma))
                self.background.provide(self._texts[lemma])
        return "".join(f"(assert {self._texts[lemma]})" for lemma in lemmas)

    def essential(self) -> str:
        return self.axioms([lemma for lemma in self.lemmas if not self.is_plain(lemma)])

    def cheap_attempts(self) -> list[Attempt]:
        """These may extend the background, so no scope may be open."""
        essential = self.essential()
        choices = [(SHALLOW, essential), (MIDDLE, ""), (DEEP, essential), (DEEP, "")]
        return [Attempt(_CHEAP, *choice) for choice in dict.fromkeys(choices)]

    def other_attempts(self) -> list[Attempt]:
        everything = self.axioms(self.lemmas)
        attempts = [
            Attempt(_CHEAP, depth, everything) for depth in (SHALLOW, BRIEF) if everything or depth == BRIEF
        ]
        return [*attempts, Attempt(200_000, BY_MODELS, seconds=2), Attempt(_CHEAP, MIDDLE, everything)]

    def focused_attempts(self, clause: Clause | None) -> list[Attempt]:
        """With just the lemmas about what the clause itself applies; and for small numbers, by unfolding."""
        applied = _applied(clause.term) if clause else set()
        near = [lemma for lemma in self.lemmas if not applied.isdisjoint(_applied(lemma.clause.term))]
        lemmas = self.axioms(near) if len(near) < len(self.lemmas) else ""
        attempts = [Attempt(4 * _CHEAP, depth, lemmas) for depth in (_options(6), _options(12, 12)) if lemmas]
        return attempts + ([Attempt(2 * _CHEAP, UNFOLDING)] if self.background.measures else [])

    def costly_attempts(self) -> list[Attempt]:
        essential, everything = self.essential(), self.axioms(self.lemmas)
        plain = [Attempt(1_500_000, SHALLOW, essential), Attempt(1_500_000, DEEP)]
        return [*plain, Attempt(3_000_000, SHALLOW, everything), Attempt(3_000_000, MIDDLE, everything)]

    def retry(
        self, prover: Prover[Obligation], failures: list[Failure], attempts: list[Attempt]
    ) -> list[Failure]:
        """A failure stays `exhausted` unless the last attempt, too, runs out of things to try."""
        remaining = []
        with prover:
            for failure in failures:
                again = prover.failure(failure.number, attempts)
                if again:
                    remaining.append(failure._replace(exhausted=failure.exhausted and again.exhausted))
        return remaining
