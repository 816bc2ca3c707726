"""Verifies each lemma and each function of a C program, and says of every clause how it fared."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import NamedTuple

from heapwright.budget import OutOfTime
from heapwright.engines.vcgen.c.context import Context
from heapwright.engines.vcgen.c.contracts import Probe
from heapwright.engines.vcgen.c.loops import Plan
from heapwright.engines.vcgen.c.memory import Punned, is_mixed
from heapwright.engines.vcgen.c.obligations import (
    GUESS,
    POSTCONDITIONS,
    UNMODELLED,
    Obligation,
)
from heapwright.engines.vcgen.c.outcome import Outcome
from heapwright.engines.vcgen.c.steps import WRAPPING
from heapwright.engines.vcgen.c.strategy import DEFAULTS, EXPANDED, FIRST, GLANCE, whole
from heapwright.engines.vcgen.c.translation import Translation
from heapwright.engines.vcgen.c.triggers import show
from heapwright.engines.vcgen.prover import Attempt, Failure, Prover
from heapwright.forms.expressions import Register
from heapwright.forms.logic import Lemma, definitions_in
from heapwright.forms.program import Function
from heapwright.result import Finding, GaveUp

#: How long the arrays of a counterexample may be. Shorter ones come first.
_SHORT, _LONG = (1, 2), (3, 5, 12)
_RUN = 8


class _Attempt(NamedTuple):
    translation: Translation
    prover: Prover[Obligation]
    failures: list[Failure]


def _failures(prover: Prover[Obligation]) -> list[Failure]:
    """One query for all assertions. If that fails, one for each run of them, and then for each of those."""
    numbers = prover.assertions
    if prover.proves_all(numbers, whole(len(numbers))):
        return []
    runs = [numbers[start : start + _RUN] for start in range(0, len(numbers), _RUN)]
    doubted = (n for run in runs if len(runs) < 3 or not prover.proves_all(run, FIRST) for n in run)
    return [failure for number in doubted if (failure := prover.failure(number, [FIRST]))]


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
            if reason := self.theory.why_unread(self.theory.statement(lemma).body):
                raise GaveUp(reason)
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

    def function(self, function: Function, outcome: Outcome, is_called: bool) -> Iterator[None]:
        """Fills in the outcome. If the cheap attempts are not enough, it pauses to let others go first."""
        typed = self.structure
        try:
            attempt = self._attempt(function, outcome, Plan())
            if attempt and attempt.failures:
                structure, used = self.structure, self.theory.memory.used
                self.structure = typed
                if is_called:
                    self._prove_with_proviso(attempt, outcome)
                self.structure = typed
                yield
                self.structure, self.theory.memory.used = structure, used
                self._persist(attempt, outcome)
            if attempt:
                self._conclude(attempt, outcome)
        except GaveUp as stop:
            outcome.give_up("", str(stop))
        self.structure = typed

    def _prove_with_proviso(self, attempt: _Attempt, outcome: Outcome) -> None:
        """A function that forgets to require a pointer to be set still serves the callers that set it."""
        function, proof = attempt.translation.function, attempt.translation
        if function in self.structure.reached_from(function) or not self.is_specified(function):
            return
        names = [each for each in proof.set_pointers if each.name]
        prover = self.strategy.prover(proof.procedure, [show(proof.set_pointers[each]) for each in names])
        facts = dict(zip(names, prover.observed, strict=True))
        numbers = [failure.number for failure in attempt.failures]

        def suffice(chosen: list[Register]) -> bool:
            given = "".join(f"(assert {facts[each]})" for each in chosen)
            return bool(chosen) and prover.proves_all(
                numbers, whole(len(prover.assertions))._replace(axioms=given)
            )

        with prover:
            if not suffice(names):
                return
            for name in list(names):
                if suffice(fewer := [each for each in names if each is not name]):
                    names = fewer
        fallback = Outcome(function.name, function.position)
        again = self._attempt(function, fallback, proof.plan._replace(proviso=tuple(names)))
        if again and not again.failures:
            self._conclude(again, fallback)
            if fallback.verdict == "proved":
                fallback.reason = " && ".join(f"{each.name} != \\null" for each in names)
                outcome.fallback, self.structure.provisos[function] = fallback, tuple(names)

    def _first_translation(self, function: Function, plan: Plan) -> Translation:
        """Chooses the model: the typed one, unless the function uses memory as another type."""
        model = self.theory.memory
        model.used = set()
        with suppress(Punned):
            return self.translate(function, plan)
        while True:
            self.structure = self.structure.spoiling(model.used or {"u8"}, True)
            translation = self.translate(function, plan)
            if model.used <= self.structure.spoilt:
                return translation

    def _first_try(self, translation: Translation) -> tuple[Translation, Prover[Obligation]]:
        """Drops guessed invariants until the rest hold together."""
        plan, structure, function = translation.plan, translation.structure, translation.function
        while True:
            origins = translation.procedure.origins
            prover = self.strategy.prover(translation.procedure)
            guesses = [number for number in prover.assertions if origins[number].id == GUESS]
            with prover if guesses else nullcontext():
                wrong = {origins[number].key for number in guesses if prover.failure(number, [FIRST])}
            if not wrong:
                return translation, prover
            plan = plan._replace(dropped=plan.dropped | wrong)
            translation = Translation(self.theory, structure, function, plan, self.budget)

    def _attempt(self, function: Function, outcome: Outcome, plan: Plan) -> _Attempt | None:
        """All that is cheap. None if the assumptions are vacuous."""
        outcome.definitions = self.theory.applied = set()
        translation, prover = self._first_try(self._first_translation(function, plan))
        self.theory.applied = set()
        outcome.begin(translation)
        with prover:
            if self._is_vacuous(translation, prover, outcome, translation.probes, GLANCE):
                return None
            failures = _failures(prover)
        origins = translation.procedure.origins
        if strays := {
            origins[each.number].key for each in failures if origins[each.number].claim == WRAPPING
        }:
            plan = translation.plan._replace(is_lenient=True, dropped=translation.plan.dropped | strays)
            lenient = self.translate(function, plan)
            with self.strategy.prover(lenient.procedure) as other:
                fewer = _failures(other)
            if len(fewer) < len(failures):
                translation, prover, failures, origins = lenient, other, fewer, lenient.procedure.origins
                outcome.begin(translation)
        for origin in (origins[failure.number] for failure in failures if origins[failure.number].is_unread):
            outcome.give_up(origin.part, origin.claim)
        failures = [failure for failure in failures if not origins[failure.number].is_unread]
        outcome.has_used_lemmas = bool(failures)
        failures = failures and self.strategy.retry(prover, failures, self.strategy.cheap_attempts())
        return _Attempt(translation, prover, failures)

    def _conclude(self, attempt: _Attempt, outcome: Outcome) -> None:
        translation, prover, _ = attempt
        function = translation.function
        if outcome.verdict == "proved" and translation.end is not None:
            with prover:
                self._is_vacuous(translation, prover, outcome, [Probe(None, translation.end)], FIRST)
        if outcome.verdict == "proved" and not self.structure.has_variants(function):
            self._refute(function, [], _SHORT[-1:], outcome)
        is_recursive = function in self.structure.reached_from(function)
        if not outcome.is_shaken(is_recursive) and translation.changed and self._may_overlap(translation):
            self._check_aliasing(translation, outcome)
        outcome.reads_memory = "(read." in prover.text
        outcome.queries = prover.queries
        outcome.finish(self._dependent(function, translation.plan, outcome.broken()), is_recursive)

    def _may_overlap(self, proof: Translation) -> bool:
        """Whether objects of different types are in use, in a language that lets them share bytes."""
        return (
            self.structure.program.language == "c"
            and proof.is_typed
            and is_mixed(self.theory.memory.used | proof.changed)
        )

    def _check_aliasing(self, proof: Translation, outcome: Outcome) -> None:
        from heapwright.engines.vcgen.c import aliasing
        from heapwright.engines.vcgen.c.testing.weakness import claim_of

        pairs = aliasing.unstated_separations(self, proof)
        if pairs == []:
            return
        structure = self.structure.spoiling(self.theory.memory.used, False)
        plan = proof.plan._replace(dropped=frozenset(key for key in proof.plan.dropped if key[0] != GUESS))
        translation, prover = self._first_try(
            Translation(self.theory, structure, proof.function, plan, self.budget)
        )
        broken, origins = outcome.broken(), translation.procedure.origins
        prover.assertions = [number for number in prover.assertions if origins[number].part not in broken]
        with prover:
            failures = _failures(prover)
        for attempts in (self.strategy.cheap_attempts, self.strategy.other_attempts):
            failures = failures and self.strategy.retry(prover, failures, attempts())
        origins = [origins[failure.number] for failure in failures]
        for origin in origins[:1] if outcome.verdict == "proved" else ():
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

    def _persist(self, attempt: _Attempt, outcome: Outcome) -> None:
        """Tries harder, but looks for a counterexample before anything costly."""
        translation, prover, failures = attempt
        origins, function, plan = translation.procedure.origins, translation.function, translation.plan
        strategy = self.strategy

        def is_refuted(lengths: tuple[int, ...]) -> bool:
            suspects = [origins[failure.number] for failure in failures]
            return bool(suspects) and self._refute(function, suspects, lengths, outcome)

        try:
            if is_refuted(_SHORT):
                return
            # Only an attempt that has every lemma can show that an obligation does not follow.
            failures = [failure._replace(exhausted=True) for failure in failures]
            failures = strategy.retry(prover, failures, strategy.other_attempts())
            self.has_expanded |= bool(failures)
            failures = failures and self._retry_expanded(translation, plan, failures)
            if not failures or is_refuted(_LONG):
                return
            failures = [f for f in failures if self._fails_in_focus(prover, f.number, origins[f.number])]
            failures = strategy.retry(prover, failures, strategy.costly_attempts())
            if failures:
                self._explain(translation, plan, failures, outcome)
        except OutOfTime as stop:
            for failure in failures:
                origin = origins[failure.number]
                outcome.give_up(origin.part, f"{origin.position}: {stop}")

    def _fails_in_focus(self, prover: Prover[Obligation], number: int, origin: Obligation) -> bool:
        attempts = self.strategy.focused_attempts(origin.clause)
        with prover if attempts else nullcontext():
            return prover.failure(number, attempts) is not None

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
        is_allowed = self.is_specified(function) or (open and self._is_wrong_on_any_input(function))
        found = is_allowed and refute(function, self, open, lengths)
        if not found:
            return False
        for obligation in open:
            outcome.leave_open(obligation.part)
        outcome.add("refuted", *found)
        return True

    def _is_wrong_on_any_input(self, function: Function) -> bool:
        """If anything is wrong: because it has no input, or because no run gets past all its checks."""
        structure = self.structure
        if not function.parameters and all(
            variable.is_constant for variable in structure.statics_of(function)
        ):
            return True
        if not structure.has_variants(function) or structure.may_stop(function):
            return False
        translation = self.translate(function, Plan())
        if (
            any(origin.id in (UNMODELLED, GUESS) for origin in translation.procedure.origins)
            or translation.admitted
        ):
            return False
        end = translation.probe(function.position, "")
        with self.strategy.prover(translation.procedure) as prover:
            return prover.excludes(end, FIRST)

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
