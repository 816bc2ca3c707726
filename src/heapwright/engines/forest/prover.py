"""Abstract regular tree model checking of heap programs: a fixpoint, refined while alarms are spurious."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from heapwright.analysis.fixpoint import Fixpoint
from heapwright.analysis.inductive import Check
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.forest.domain import Forests
from heapwright.engines.forest.forests import Forest
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.orders import Rekeyed
from heapwright.engines.forest.refinement import Refinement
from heapwright.engines.forest.selectors import Tangled
from heapwright.result import GaveUp, Result, Stats

if TYPE_CHECKING:
    from heapwright.forms.obligation import Obligation

#: Once safety is proved, finer abstractions get so many steps to prove the remaining goals.
_STEPS_FOR_GOALS: Final = 1_000_000
_UNPROVED: Final = "it does not follow from the forest automata at the return"


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._refinement = Refinement(task)
        self._attempted: tuple[Machine, Fixpoint[Forest]] | None = None
        self._safe: Result | None = None
        self._goals = task.obligation.goals if task.obligation else ()
        self._is_done = False
        self._steps_for_goals = _STEPS_FOR_GOALS
        self._open = list(self._goals)

    def run(self, budget: Budget) -> Result:
        while self._safe is None:
            self._is_done = self._attempt(budget)
        if not self._is_done:
            self._pursue_goals(budget)
        parts = [
            goal.part(False, _UNPROVED) if goal in self._open else goal.part(True) for goal in self._goals
        ]
        return self._safe._replace(functions=tuple(parts))

    def _pursue_goals(self, budget: Budget) -> None:
        """Safety is proved, so nothing but the caller's budget may take the result away."""
        share = budget.share(min(budget.steps, self._steps_for_goals))
        steps = share.steps
        try:
            while not self._attempt(share):
                pass
        except OutOfTime:
            raise
        except GaveUp as stop:
            self._steps_for_goals -= steps - share.steps
            if isinstance(stop, OutOfSteps) and self._steps_for_goals > 0:
                raise

    def _attempt(self, budget: Budget) -> bool:
        """Gives False if the analysis is to go on, with the settings that it has left."""
        if self._attempted is None:
            machine = self._refinement.machine(budget)
            self._attempted = machine, Fixpoint(Forests(machine))
        machine, fixpoint = self._attempted
        machine.use(budget)
        try:
            Check(fixpoint.domain, fixpoint.solve()).run()
            if self._conclude(machine, fixpoint):
                return True
        except Alarm as alarm:
            self._refinement.after_alarm(machine, fixpoint.transitions, alarm)
        except Tangled:
            if self._refinement.after_tangle(machine, fixpoint.transitions):
                return False
        except Rekeyed:
            self._refinement.drop_orders()
        self._attempted = None
        return False

    def _conclude(self, machine: Machine, fixpoint: Fixpoint[Forest]) -> bool:
        forests = fixpoint.invariant.states()
        result = Result("", "proved", stats=Stats("forest", len(forests), fixpoint.transitions))
        if self._task.options.show_invariants or self._task.options.pictures:
            from heapwright.engines.forest.display import invariants

            result = result._replace(invariants=invariants(machine, forests))
        if self._task.obligation is not None:
            return self._conclude_contract(machine, forests, self._task.obligation, result)
        self._safe = result
        return True

    def _conclude_contract(
        self, machine: Machine, forests: list[Forest], obligation: Obligation, result: Result
    ) -> bool:
        from heapwright.engines.forest.goals import Goals

        images = result.stats.transitions
        judge = Goals(machine, obligation)
        ends = [forest for forest in forests if not forest.control]
        states = [state for forest in ends for state in machine.states_of(forest)]
        if any(judge.may_leak(state) for state in states):
            leak = Alarm("leak", self._task.function.position)
            if any(judge.may_leak(state) for state in self._refinement.exact_runs(machine, images)):
                self._refinement.exhaust()
            raise leak
        self._safe = result
        self._open = [goal for goal in self._open if not judge.holds(goal.claim, states)]
        exact = self._refinement.exact_runs(machine, images) if self._open else []
        return not (any(judge.holds(goal.claim, exact) for goal in self._open) and self._refinement.sharpen())
