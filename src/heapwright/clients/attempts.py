"""Takes turns with the methods of proof. Each turn has its steps, so a hopeless library ends early."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from heapwright.budget import Budget, OutOfTime
from heapwright.clients.calls import Driver
from heapwright.clients.evidence import Evidence
from heapwright.clients.library import Library
from heapwright.clients.methods import Method, methods
from heapwright.clients.preconditions import Precondition
from heapwright.clients.proof import Proof
from heapwright.clients.roles import Operation, Unusable
from heapwright.engines.sl.spanning import Orientation, Reoriented
from heapwright.engines.sl.survey import Survey
from heapwright.forms.logic import Term
from heapwright.result import GaveUp

#: The steps of one run: at first, for those that need more, and for the last few.
_SHORT, _LONG, _LONGEST = 20_000, 100_000, 400_000
_FOR_TREES = 1_500_000
_FEW = 2
#: The steps of a turn: for the library, and for each operation that is still to be proved.
_FOR_TURN, _FOR_OPERATION = 300_000, 25_000
#: A step without arrays takes much less time.
_WITHOUT_ARRAYS = 3


class Turn(NamedTuple):
    method: Method
    steps: int


class Requirements:
    """The driver of each operation, under its stated precondition and the first of those that are guessed."""

    def __init__(self, library: Library, stated: dict[Operation, list[Term]]) -> None:
        self._library, self._stated = library, stated
        self.drivers: dict[Operation, Driver] = {}
        self.guesses: dict[Operation, list[Precondition]] = {}
        for operation in stated:
            try:
                self.require(operation, None)
            except Unusable as cause:
                library.operations.remove(operation)
                library.unusable[operation.function] = str(cause)

    def require(self, operation: Operation, guess: Precondition | None) -> None:
        library, operation.requires = self._library, self._stated[operation] + (guess.terms if guess else [])
        self.drivers[operation] = Driver(
            operation, library.size_type, library.interface.objects, operation.requires
        )


class Attempts:
    """`own` are those of the `operations` that are to get a verdict."""

    def __init__(
        self,
        library: Library,
        operations: list[Operation],
        own: list[Operation],
        requirements: Requirements,
        evidence: Evidence,
    ) -> None:
        self._library, self._operations, self._own = library, operations, own
        self._requirements, self._evidence = requirements, evidence
        self._program = library.program_with([each.function for each in requirements.drivers.values()], "")
        survey = Survey(self._program)
        self._methods, self._orientation = methods(library, survey), Orientation(survey.loads)
        self._proofs: dict[Method, Proof] = {}
        self.suspects = set(evidence.search.blame.breakers)

    def begin(self, budget: Budget) -> None:
        """A short turn, so that the search need not look at what is easily proved."""
        self._take_turns([Turn(self._methods[0], _SHORT)], budget)

    def finish(self, budget: Budget) -> None:
        """The first method goes as far as it can, since one invariant for all says most."""
        first, *others = self._methods
        cutting, finer = [each for each in others if each.cuts], [each for each in others if not each.cuts]
        trees = [Turn(each, _FOR_TREES) for each in finer if each.precision.measure]
        finer = [each for each in finer if not each.precision.measure]
        turns = [Turn(first, _SHORT), *trees, Turn(first, _LONG), *(Turn(each, _SHORT) for each in cutting)]
        turns += [*(Turn(each, _LONG) for each in finer), Turn(first, _LONGEST)]
        self._take_turns(turns, budget)

    def _take_turns(self, turns: list[Turn], budget: Budget) -> None:
        for turn in turns:
            wanted = self._wanted(turn)
            if wanted and budget.seconds_left():
                scale = 1 if turn.method.precision.has_segments else _WITHOUT_ARRAYS
                scale *= _FOR_TREES // _LONG if turn.method.precision.measure else 1
                share = budget.share(scale * (_FOR_TURN + _FOR_OPERATION * len(wanted)))
                share.deadline -= budget.seconds_left() * (
                    0 if turn is turns[-1] else 0.1 if turn.method.precision.measure else 0.45
                )
                self._take_turn(turn, wanted, share)

    def _wanted(self, turn: Turn) -> list[Operation]:
        evidence, earlier = self._evidence, self._proofs.get(turn.method)
        wanted = [each for each in self._own if not evidence.is_settled(each)]
        if turn.method.cuts:
            return [each for each in wanted if not each.writes or not evidence.is_judged(each)]
        if turn.method.precision.measure is not None:
            has_fitted = any(each.analysis.heights and not each.left_out for each in self._proofs.values())
            return [] if has_fitted or not wanted else [e for e in self._own if not evidence.is_refuted(e)]
        if turn.method is not self._methods[0]:
            return [each for each in wanted if evidence.is_judged(each)]
        if earlier is None or turn.steps == _SHORT:
            return wanted
        is_hopeful = turn.steps < _LONGEST or (len(earlier.spent) <= _FEW and not earlier.has_spent_on_growth)
        return wanted if earlier.spent and is_hopeful else []

    def _take_turn(self, turn: Turn, wanted: list[Operation], share: Budget) -> None:
        library, drivers = self._library, self._requirements.drivers
        try:
            if turn.method not in self._proofs:
                self._proofs[turn.method] = Proof(
                    library, self._program, drivers, turn.method, self._orientation, share, self.suspects
                )
            self._prove(self._proofs[turn.method], wanted, turn.steps, share)
        except Reoriented:
            self._proofs.clear()
            self._take_turn(turn, wanted, share)
        except GaveUp as stop:
            self._evidence.obstacle = stop.cause

    def _prove(self, proof: Proof, wanted: list[Operation], steps: int, share: Budget) -> None:
        """A third of the time, and of the steps, is kept for the verdicts."""
        needs_objects = any(each.held() or each.groups or each.result or each.writes for each in wanted)
        builders = [each for each in self._operations if each.writes or each.result or not each.held()]
        builders *= needs_objects
        first = next(iter(self._proofs.values()))
        hopeless = set() if proof is first or proof.cuts or proof.analysis.heights else first.spent
        proof.budget, proof.most_work = share.share(0), proof.work + share.steps * 2 // 3
        proof.budget.deadline -= share.seconds_left() / 3
        with suppress(OutOfTime):
            proof.search(builders, [each for each in self._own if each not in builders], steps, hopeless)
        proof.budget, proof.most_work = share, max(proof.most_work, proof.work) + share.steps // 3
        verdicts = {
            each: proof.verdict(each, steps) for each in sorted({*builders, *wanted}, key=self._order(proof))
        }
        guesses = self._requirements.guesses
        for operation in [
            each for each in wanted if not verdicts[each].is_proof and guesses.get(each, [])[1:]
        ]:
            for guess in guesses[operation][1:]:
                self._requirements.require(operation, guess)
                verdict = proof.verdict(operation, steps)
                if verdict.is_proof and verdict.enters(operation):
                    verdicts[operation], guesses[operation] = verdict, [guess]
                    break
            else:
                self._requirements.require(operation, guesses[operation][0])
        required = {each: found[0] for each, found in guesses.items() if found}
        refuted = [each for each in self._own if each in verdicts and self._evidence.is_refuted(each)]
        self._evidence.add(self._library, proof, verdicts, wanted + refuted, required)

    def _order(self, proof: Proof) -> Callable[[Operation], tuple[int, int]]:
        """The cheapest first."""
        places = {each: place for place, each in enumerate(self._operations)}
        return lambda each: (proof.cost(each), places[each])
