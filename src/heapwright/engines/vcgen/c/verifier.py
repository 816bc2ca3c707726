"""Verifies each lemma and each function of a C program, and says of every clause how it fared."""

from __future__ import annotations

from contextlib import nullcontext

from heapwright.budget import OutOfTime
from heapwright.engines.vcgen.c.context import Context
from heapwright.engines.vcgen.c.contracts import Probe
from heapwright.engines.vcgen.c.loops import Plan
from heapwright.engines.vcgen.c.memory import is_mixed
from heapwright.engines.vcgen.c.obligations import (
    GUESS,
    POSTCONDITIONS,
    UNMODELLED,
    Obligation,
)
from heapwright.engines.vcgen.c.outcome import Outcome
from heapwright.engines.vcgen.c.strategy import DEFAULTS, EXPANDED, FIRST, GLANCE, whole
from heapwright.engines.vcgen.c.structure import Structure
from heapwright.engines.vcgen.c.translation import Translation
from heapwright.engines.vcgen.prover import Attempt, Failure, Prover
from heapwright.forms.logic import Lemma, definitions_in
from heapwright.forms.program import Function
from heapwright.result import Finding, GaveUp

#: How long the arrays of a counterexample may be. Shorter ones come first.
_SHORT, _LONG = (1, 2), (3, 5, 12)


class Verifier(Context):
    has_expanded = False  #: some proof was tried with every predicate expanded

    def close(self) -> None:
        self.strategy.background.solver.ask(DEFAULTS)

    def is_contradictory(self) -> bool:
        """Whether the axioms and the lemmas that were taken as given visibly contradict each other."""
        lemmas = self.strategy.axioms(self.strategy.lemmas)
        with self.strategy.goal("false") as prover:
            return prover.proves_all(prover.assertions, GLANCE._replace(axioms=lemmas))

    def lemma(self, lemma: Lemma) -> Outcome:
        from heapwright.engines.vcgen.c.induction import prove

        clause = lemma.clause
        outcome = Outcome(f"lemma {clause.name}", clause.position)
        outcome.definitions, outcome.has_used_lemmas = set(definitions_in([clause.term])), True
        try:
            outcome.reason = prove(lemma, self.strategy)
            if not outcome.reason:
                from heapwright.engines.vcgen.c.testing.lemmas import falsify

                notes = falsify(lemma, self.strategy, self.budget)
                if notes is None:
                    raise GaveUp("no proof was found, even by induction; --assume-lemmas takes it as given")
                message = f"the lemma `{clause.name}` is false"
                outcome.add(
                    "failed", "", Finding("assertion", clause.position, message, (), notes, clause.name)
                )
        except GaveUp as stop:
            outcome.give_up("", str(stop))
        if outcome.verdict != "proved":
            self.unproved.append(lemma)
        elif clause.is_kept:
            self.strategy.lemmas.append(lemma)
        return outcome

    def function(self, function: Function) -> Outcome:
        outcome = Outcome(function.name, function.position)
        try:
            self._verify(function, outcome)
        except GaveUp as stop:
            outcome.give_up("", str(stop))
        return outcome

    def _first_try(
        self, function: Function, structure: Structure
    ) -> tuple[Translation, Plan, Prover[Obligation]]:
        """Drops guessed invariants until the rest hold together."""
        plan = Plan()
        while True:
            translation = Translation(self.theory, structure, function, plan, self.budget)
            origins = translation.procedure.origins
            prover = self.strategy.prover(translation.procedure)
            guesses = [number for number in prover.assertions if origins[number].id == GUESS]
            with prover if guesses else nullcontext():
                wrong = {origins[number].key for number in guesses if prover.failure(number, [FIRST])}
            if not wrong:
                return translation, plan, prover
            plan = Plan(plan.dropped | wrong)

    def _verify(self, function: Function, outcome: Outcome) -> None:
        outcome.definitions = self.theory.applied = set()
        translation, plan, prover = self._first_try(function, self.structure)
        self.theory.applied = set()
        outcome.begin(translation)
        with prover:
            if self._is_vacuous(translation, prover, outcome, translation.probes, GLANCE):
                return
            failures = prover.verify(whole(len(prover.assertions)), [FIRST])
        if failures:
            self._persist(translation, plan, prover, failures, outcome)
        if outcome.verdict == "proved" and translation.end is not None:
            with prover:
                self._is_vacuous(translation, prover, outcome, [Probe(None, translation.end)], FIRST)
        if outcome.verdict == "proved" and not self.structure.has_variants(function):
            self._refute(function, [], _SHORT[-1:], outcome)
        if outcome.verdict == "proved" and translation.changed and self._may_overlap(translation):
            self._check_aliasing(translation, outcome)
        outcome.has_used_lemmas = bool(failures)
        outcome.reads_memory = "(read." in prover.text
        outcome.queries = prover.queries
        dependent = self._dependent(function, plan, outcome.broken())
        outcome.finish(dependent, function in self.structure.reached_from(function))

    def _may_overlap(self, proof: Translation) -> bool:
        """Whether objects of different types are in use, in a language that lets them share bytes."""
        return self.structure.program.language == "c" and is_mixed(self.theory.memory.used | proof.changed)

    def _check_aliasing(self, proof: Translation, outcome: Outcome) -> None:
        from heapwright.engines.vcgen.c import aliasing
        from heapwright.engines.vcgen.c.testing.weakness import claim_of

        pairs = aliasing.unstated_separations(self, proof)
        if pairs == []:
            return
        structure = Structure(self.structure.program, self.structure.specification, self.theory.memory.used)
        translation, _, prover = self._first_try(proof.function, structure)
        with prover:
            failures = prover.verify(whole(len(prover.assertions)), [FIRST])
        for attempts in (self.strategy.cheap_attempts, self.strategy.other_attempts):
            failures = failures and self.strategy.retry(prover, failures, attempts())
        origins = [translation.procedure.origins[failure.number] for failure in failures]
        for origin in origins[:1]:
            finding = aliasing.finding(pairs or [], origin, claim_of(origin, self))
            outcome.add("unknown", "", finding)
            outcome.give_up(
                "", f"{origin.position}: the proof needs a separation that `requires` does not state"
            )
        for origin in origins:
            outcome.leave_open(origin.part)

    def _dependent(self, function: Function, plan: Plan, broken: list[str]) -> set[str]:
        """The postconditions that do not hold by themselves, if one that they may have used is broken."""
        if not any(name.startswith(POSTCONDITIONS) for name in broken):
            return set()
        procedure = self.translate(function, plan._replace(isolates=True)).procedure
        attempts = self.strategy.cheap_attempts()
        with self.strategy.prover(procedure) as prover:
            parts = {number: procedure.origins[number].part for number in prover.assertions}
            others = [
                n for n, part in parts.items() if part.startswith(POSTCONDITIONS) and part not in broken
            ]
            return {parts[number] for number in others if prover.failure(number, attempts)}

    def _is_vacuous(
        self,
        translation: Translation,
        prover: Prover[Obligation],
        outcome: Outcome,
        probes: list[Probe],
        attempt: Attempt,
    ) -> bool:
        for probe in probes:
            if prover.excludes(probe.after, attempt) and (
                probe.before is None or not prover.excludes(probe.before, FIRST)
            ):
                origin = translation.procedure.origins[probe.after]
                message = f"{origin.claim}, so anything would follow"
                outcome.add("failed", "", Finding("vacuous", origin.position, message))
                return True
        return False

    def _persist(
        self,
        translation: Translation,
        plan: Plan,
        prover: Prover[Obligation],
        failures: list[Failure],
        outcome: Outcome,
    ) -> None:
        """Tries harder, but looks for a counterexample before anything costly."""
        origins, function = translation.procedure.origins, translation.function
        strategy = self.strategy

        def is_refuted(lengths: tuple[int, ...]) -> bool:
            suspects = [origins[failure.number] for failure in failures]
            return bool(suspects) and self._refute(function, suspects, lengths, outcome)

        try:
            failures = strategy.retry(prover, failures, strategy.cheap_attempts())
            if not failures or is_refuted(_SHORT):
                return
            # Only an attempt that has every lemma can show that an obligation does not follow.
            failures = [failure._replace(exhausted=True) for failure in failures]
            failures = strategy.retry(prover, failures, strategy.other_attempts())
            self.has_expanded |= bool(failures)
            failures = failures and self._retry_expanded(translation, plan, failures)
            if not failures or is_refuted(_LONG):
                return
            failures = strategy.retry(prover, failures, strategy.costly_attempts())
            if failures:
                self._explain(translation, plan, failures, outcome)
        except OutOfTime as stop:
            for failure in failures:
                origin = origins[failure.number]
                outcome.give_up(origin.part, f"{origin.position}: {stop}")

    def _retry_expanded(self, translation: Translation, plan: Plan, failures: list[Failure]) -> list[Failure]:
        origins, strategy = translation.procedure.origins, self.strategy.expanded
        again = Translation(
            strategy.background.theory, self.structure, translation.function, plan, self.budget
        )
        unproved = {origins[failure.number].key for failure in failures}
        with strategy.prover(again.procedure) as prover:
            for key in list(unproved):
                numbers = [
                    number for number in prover.assertions if again.procedure.origins[number].key == key
                ]
                if numbers and not any(prover.failure(number, EXPANDED) for number in numbers):
                    unproved.remove(key)
        return [failure for failure in failures if origins[failure.number].key in unproved]

    def _refute(
        self, function: Function, open: list[Obligation], lengths: tuple[int, ...], outcome: Outcome
    ) -> bool:
        from heapwright.engines.vcgen.c.testing.search import refute

        # Without a contract, nothing says which inputs are allowed.
        found = self.is_specified(function) and refute(function, self, open, lengths)
        if not found:
            return False
        for obligation in open:
            outcome.leave_open(obligation.part)
        outcome.add("refuted", *found)
        return True

    def _explain(
        self, translation: Translation, plan: Plan, failures: list[Failure], outcome: Outcome
    ) -> None:
        from heapwright.engines.vcgen.c.testing.weakness import Diagnosis

        diagnosis = Diagnosis(self, translation, plan)
        origins = {translation.procedure.origins[f.number].key: f for f in reversed(failures)}
        for failure in reversed(origins.values()):
            origin = translation.procedure.origins[failure.number]
            if origin.id == UNMODELLED:
                outcome.give_up(origin.part, f"{origin.position}: {origin.claim}")
            elif doubt := diagnosis.doubt(origin, failure):
                outcome.give_up(origin.part, doubt)
            else:
                outcome.add("failed", origin.part, diagnosis.finding(origin))
