# compiled: heap
"""From a symbolic run that met a fault to a small, replayed counterexample."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from heapwright.budget import Budget, OutOfSteps
from heapwright.forms.program import Program
from heapwright.result import Finding, Position
from heapwright.semantics import symbolic
from heapwright.semantics.interpreter import Monitor
from heapwright.semantics.memory import Event
from heapwright.semantics.narration import Narrator
from heapwright.semantics.replay import Replay
from heapwright.semantics.witness import FILLS, Witness, events_of, guess_values, witness_for
from heapwright.semantics.world import World

if TYPE_CHECKING:
    from heapwright.semantics.paths import PathSolver

_SHRINKING_STEPS = 150_000
_MOST_LIBERTIES = 8
_NOT_MODELLED = "a value that is not modelled"
_MEMORY_FAULTS = ("invalid-deref", "invalid-free")


class Counterexample(NamedTuple):
    finding: Finding
    witness: Witness
    sources: tuple[str, ...]  #: the function that gave each input
    reads_unwritten: bool
    world: World
    places: tuple[Position, ...] = ()  #: where each input was taken


class _Faulty(NamedTuple):
    """A run that was replayed into a fault."""

    id: str
    witness: Witness
    liberties: list[int]

    def is_simpler_than(self, other: _Faulty) -> bool:
        is_shorter = len(self.witness.inputs) < len(other.witness.inputs)
        return self.id == other.id and is_shorter and len(self.liberties) <= len(other.liberties)


class Confirmer:
    def __init__(self, program: Program, budget: Budget, monitor: Monitor | None = None) -> None:
        self.program = program
        self.monitor = monitor
        self.budget = budget
        self.draws = False  #: whether traces get pictures
        self.obstacle = _NOT_MODELLED  #: what kept the last history from being confirmed
        self._solver: PathSolver | None = None

    def solver(self) -> PathSolver:
        if self._solver is None:
            from heapwright.semantics.paths import PathSolver

            self._solver = PathSolver()
        return self._solver

    def replay(self, witness: Witness, budget: Budget) -> Replay:
        replay = Replay(self.program, budget, witness)
        replay.monitor = self.monitor
        return replay

    def narrator(self, witness: Witness) -> Narrator:
        narrator = Narrator(self.program, self.budget, witness)
        narrator.monitor = self.monitor
        return narrator

    def refutes(self, fault_id: str) -> bool:
        return self.program.checks.memory or fault_id not in _MEMORY_FAULTS

    def confirm(self, history: Event | None, most_steps: int, shrink: bool) -> Counterexample | None:
        """None if no concrete run was found that follows the history into a fault."""
        events, self.obstacle = events_of(history), _NOT_MODELLED
        values = guess_values(events)
        found = None if values is None else self._fault(witness_for(events, values), most_steps, self.budget)
        if found is None and any(event.kind in (symbolic.WITHIN, symbolic.NONZERO) for event in events):
            values = self.solver().values(events)
            found = (
                None if values is None else self._fault(witness_for(events, values), most_steps, self.budget)
            )
        return None if found is None else self._simplified(found, most_steps, shrink)

    def told(self, run: Replay, most_steps: int) -> Counterexample | None:
        """Of a concrete run that has met a fault."""
        return self.replayed(run.used(), most_steps)

    def replayed(self, witness: Witness, most_steps: int) -> Counterexample | None:
        found = self._fault(witness, most_steps, self.budget)
        return None if found is None else self._simplified(found, most_steps, False)

    def _simplified(self, found: _Faulty, most_steps: int, shrink: bool) -> Counterexample | None:
        for fill in FILLS if found.witness.unwritten else ():
            uniform = self._fault(found.witness._replace(unwritten=(), fill=fill), most_steps, self.budget)
            if uniform is not None and uniform.id == found.id:
                found = uniform
                break
        found = self._without_liberties(found, most_steps)
        narrator = self.narrator((self._shrink(found, most_steps) if shrink else found).witness)
        narrator.draws = self.draws
        finding = narrator.finding(most_steps)
        if finding is None:
            return None
        if narrator.overflowed:
            finding = self._blame_overflow(narrator, finding, most_steps)
        return Counterexample(
            finding,
            narrator.used(),
            tuple(narrator.sources),
            bool(narrator.read_unwritten),
            narrator.world,
            tuple(narrator.places),
        )

    def is_real(self, history: Event | None) -> bool:
        """Whether some run may have this history."""
        events = events_of(history)
        if (
            not any(event.kind == symbolic.DEFINITION for event in events)
            and guess_values(events) is not None
        ):
            return True
        return self.solver().check(events) != "unsat"

    def _blame_overflow(self, narrator: Narrator, finding: Finding, most_steps: int) -> Finding:
        """The fault is the last overflow without whose result the run does not get to the same end."""

        def is_needed(first: int) -> bool:
            replay = self.replay(narrator.used(), self.budget)
            replay.forgets_overflows = first
            fault = replay.run(most_steps)
            return fault is None or fault.id != finding.id

        if not is_needed(0):
            return finding
        low, high = 0, len(narrator.overflowed) - 1
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if is_needed(middle) else (low, middle - 1)
        return narrator.overflow_finding(low, finding)

    def _fault(self, witness: Witness, most_steps: int, budget: Budget) -> _Faulty | None:
        replay = self.replay(witness, budget)
        fault = replay.run(most_steps)
        self.obstacle = replay.obstacle or self.obstacle
        return None if fault is None else _Faulty(fault.id, replay.used(), replay.liberties())

    def _without_liberties(self, run: _Faulty, most_steps: int) -> _Faulty:
        """Prefers what GCC and glibc do, wherever the fault does not need anything else."""
        taken = run.liberties
        for dropped in [taken, *[[index] for index in taken[:_MOST_LIBERTIES]]] if taken else []:
            inputs = tuple([0 if at in dropped else value for at, value in enumerate(run.witness.inputs)])
            found = self._fault(run.witness._replace(inputs=inputs), most_steps, self.budget)
            if found is not None and found.id == run.id and len(found.liberties) < len(taken):
                return self._without_liberties(found, most_steps)
        return run

    def _shrink(self, run: _Faulty, most_steps: int) -> _Faulty:
        """Drops ever shorter stretches of the inputs, for as long as a fault of the same kind remains."""
        budget = self.budget.share(_SHRINKING_STEPS)
        length = len(run.witness.inputs) // 2
        try:
            while length:
                start = 0
                while start < len(run.witness.inputs):
                    inputs = run.witness.inputs[:start] + run.witness.inputs[start + length :]
                    found = self._fault(run.witness._replace(inputs=inputs), most_steps, budget)
                    if found is not None and found.is_simpler_than(run):
                        run = found
                    else:
                        start += length if length > 4 else 1
                length = length // 2 if length > 8 else length - 1
        except OutOfSteps:
            pass
        return run
