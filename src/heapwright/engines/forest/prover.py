"""Chooses the precisions of forest automata: abstract regular tree model checking of heap programs.

An alarm leads to the next precision of `precision.py`, unless a run without abstraction has the fault too.
A heap with too many cut-points leads to wider boxes, with which the same fixpoint goes on, or to another
choice of tree edges, with which all starts again. Each setting changes only finitely often.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from heapwright.analysis.refinement import Attempt, Refinement, Strategy
from heapwright.analysis.stops import Restart, Unbounded
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import UNLIMITED, Budget
from heapwright.contracts.goals import Verdicts
from heapwright.contracts.labels import labels_of
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.domain import Forests
from heapwright.engines.forest.exact_runs import exact_runs
from heapwright.engines.forest.forests import Forest
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.precision import PRECISIONS, Precision
from heapwright.engines.forest.selectors import Selectors
from heapwright.engines.forest.stops import ExactAlarm, KeyOverwritten, TooManyCutPoints
from heapwright.result import GaveUp, Result, Stats
from heapwright.semantics.memory import State

if TYPE_CHECKING:
    from heapwright.forms.obligation import Obligation

_FEWEST_EXACT_STEPS: Final = 100
_MOST_PORTS: Final = 18
_MOST_NAMELESS: Final = 8
_UNPROVED: Final = "it does not follow from the forest automata at the return"


class _Attempt(Attempt[Forest]):
    def __init__(self, machine: Machine, rank: int, widen_boxes: Callable[[Machine], bool]) -> None:
        super().__init__(Forests(machine), machine.budget)
        self.machine = machine
        self._rank = rank
        self._widen_boxes = widen_boxes

    def run(self, steps: int = UNLIMITED) -> None:
        self.machine.surgeon.forget_unfinished()
        super().run(steps)

    def recover(self, stop: GaveUp) -> bool:
        if not isinstance(stop, TooManyCutPoints):
            return False
        self.exact_runs()
        return self._widen_boxes(self.machine)

    def exact_runs(self) -> list[State]:
        """The finer the precision, the more the next fixpoint would cost, and the longer these may take."""
        return exact_runs(self.machine, _FEWEST_EXACT_STEPS + self.fixpoint.transitions * self._rank)


class Prover(Strategy[Precision, _Attempt]):
    steps_for_goals = 1_000_000

    def __init__(self, task: Task) -> None:
        self._task = task
        self._selectors = Selectors(task.program.pointer_size)
        self._orders = labels_of(task).orders
        self._uses_orders = self._uses_old_links = task.obligation is not None
        self._keeps_dead_variables = False
        self._is_calibrated = False
        self._verdicts = Verdicts.of(task)
        self.refinement = Refinement(self, list(PRECISIONS))

    def run(self, budget: Budget) -> Result:
        proof = self.refinement.run(budget)
        forests, options = proof.invariant.states(), self._task.options
        stats = Stats("forest", len(forests), proof.fixpoint.transitions)
        result = Result("", "proved", stats=stats, functions=self._verdicts.parts())
        if not (options.show_invariants or options.pictures):
            return result
        from heapwright.engines.forest.display import invariants

        proof.budget.steps = UNLIMITED
        return result._replace(invariants=invariants(proof.machine, forests))

    def attempt(self, precision: Precision, budget: Budget) -> _Attempt:
        alphabet = Alphabet(precision._replace(dead_variables=self._keeps_dead_variables), self._selectors)
        machine = Machine(self._task, alphabet, budget)
        if self._uses_orders:
            machine.follow([(order.owner, order.link, order.key) for order in self._orders])
        if self._task.obligation is not None:
            from heapwright.engines.forest.inputs import Inputs

            machine.inputs = Inputs(machine, self._task.obligation, self._uses_old_links).states
        return _Attempt(machine, PRECISIONS.index(precision), self._widen_boxes)

    def after_stop(
        self, precision: Precision, attempt: _Attempt, stop: GaveUp, waiting: list[Precision]
    ) -> list[Precision]:
        if isinstance(stop, KeyOverwritten):
            self._orders = ()
            return [precision, *waiting]
        if isinstance(stop, Restart):
            return list(PRECISIONS)
        if isinstance(stop, TooManyCutPoints):
            return waiting
        if not isinstance(stop, Alarm) or isinstance(stop, ExactAlarm):
            raise stop
        attempt.exact_runs()
        needs_dead_variable = stop.id == "leak" and attempt.machine.normaliser.needed_dead_variable
        if needs_dead_variable and not self._keeps_dead_variables:
            self._keeps_dead_variables = True
        elif stop.id == "assertion" and self._orders and not self._uses_orders:
            self._uses_orders = True
        else:
            return waiting
        return [precision, *waiting]

    def _widen_boxes(self, machine: Machine) -> bool:
        """Says whether the fixpoint can go on. If not, the abstraction may have made the heap up."""
        selectors, is_reranked = self._selectors, False
        if not self._is_calibrated:
            from heapwright.engines.forest.calibration import calibrate

            is_reranked = calibrate(machine)
            self._is_calibrated = goes_on = True
        elif goes_on := machine.alphabet.precision.height > 0:
            selectors.allow(selectors.most_ports + 2, selectors.most_nameless + 1)
        if self._uses_old_links and selectors.has_ghosts() and selectors.most_ports > _MOST_PORTS // 2:
            # The function moves cells far from their old neighbours. Its other goals may still hold.
            self._selectors = Selectors(self._task.program.pointer_size)
            self._uses_old_links = self._is_calibrated = False
            raise Restart
        if selectors.most_ports > _MOST_PORTS or selectors.most_nameless > _MOST_NAMELESS:
            raise Unbounded(str(TooManyCutPoints()))
        if is_reranked:
            raise Restart
        return goes_on

    def after_proof(
        self, precision: Precision, attempt: _Attempt, waiting: list[Precision]
    ) -> list[Precision]:
        obligation = self._task.obligation
        return waiting if obligation is not None and self._may_prove_more(attempt, obligation) else []

    def _may_prove_more(self, attempt: _Attempt, obligation: Obligation) -> bool:
        """Judges leaks and goals. A finer precision is worth a try for a goal that the exact runs meet."""
        from heapwright.engines.forest.goals import Goals

        judge, verdicts = Goals(attempt.machine, obligation), self._verdicts
        ends = [forest for forest in attempt.invariant.states() if not forest.control]
        states = [state for forest in ends for state in attempt.machine.states_of(forest)]
        if any(judge.may_leak(state) for state in states):
            is_exact = any(judge.may_leak(state) for state in attempt.exact_runs())
            raise (ExactAlarm if is_exact else Alarm)("leak", self._task.function.position)
        verdicts.record({g.name: _UNPROVED for g in verdicts.open() if not judge.holds(g.claim, states)})
        exact = attempt.exact_runs() if verdicts.open() else []
        return any(judge.holds(goal.claim, exact) for goal in verdicts.open())
