"""The order in which Z3 is asked: cheap attempts first, and lemmas only when they are needed.

Most lemmas follow at once from definitions. They add nothing but instances, so they come last.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.axioms import Background, show_statement
from heapwright.engines.vcgen.c.obligations import Obligation
from heapwright.engines.vcgen.c.triggers import show
from heapwright.engines.vcgen.commands import Procedure
from heapwright.engines.vcgen.prover import TRIGGERS_ONLY, Attempt, Failure, Prover
from heapwright.forms.commands import NOWHERE
from heapwright.forms.logic import Lemma


def _options(depth: int, by_models: bool = False) -> str:
    """`depth` limits the summed weights of the instantiations behind a term."""
    limits = f"(set-option :smt.qi.eager_threshold 8)(set-option :smt.qi.lazy_threshold {depth})"
    return TRIGGERS_ONLY + limits + ("(set-option :smt.mbqi true)" if by_models else "")


SHALLOW, MIDDLE, DEEP = _options(12), _options(18), _options(30)
BY_MODELS = _options(12, by_models=True)
DEFAULTS = "(set-option :smt.qi.eager_threshold 10)(set-option :smt.qi.lazy_threshold 20)"

GLANCE = Attempt(15_000, SHALLOW)
WHOLE = Attempt(400_000, MIDDLE)
FIRST = Attempt(150_000, MIDDLE)


class Strategy:
    """`lemmas` are those that may be used so far."""

    def __init__(self, background: Background, budget: Budget) -> None:
        self.background = background
        self.lemmas: list[Lemma] = []
        self.queries = 0
        self._budget = budget
        self._texts: dict[Lemma, str] = {}
        self._is_plain: dict[Lemma, bool] = {}
        background.solver.send(SHALLOW)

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

    def rounds(self) -> Iterator[list[Attempt]]:
        """Ever more costly attempts. Each round may extend the background, so no scope may be open."""
        essential = self.essential()
        if essential:
            yield [Attempt(400_000, SHALLOW, essential)]
        everything = self.axioms(self.lemmas)
        yield [Attempt(400_000, SHALLOW, everything)] * (everything != essential) + [
            Attempt(200_000, BY_MODELS)
        ]
        yield [Attempt(2_000_000, DEEP), *[Attempt(3_000_000, MIDDLE, essential)] * bool(essential)]
        if everything != essential:
            yield [Attempt(5_000_000, MIDDLE, everything)]

    def retry(
        self, prover: Prover[Obligation], failures: list[Failure], attempts: list[Attempt]
    ) -> list[Failure]:
        """A failure is `exhausted` if no attempt at it has yet run out of things to try."""
        remaining = []
        with prover:
            for failure in failures:
                again = prover.failure(failure.number, attempts)
                if again:
                    remaining.append(failure._replace(exhausted=failure.exhausted and again.exhausted))
        return remaining
