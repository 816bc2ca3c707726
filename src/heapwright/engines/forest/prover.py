"""Abstract regular tree model checking of heap programs: a fixpoint, refined while alarms are spurious."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Final

from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.concrete.access import Fault
from heapwright.concrete.interpreter import Infeasible
from heapwright.concrete.memory import State
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.fixpoint import Fixpoint
from heapwright.engines.forest.inductive import is_inductive
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.orders import Rekeyed
from heapwright.engines.forest.precision import REFINEMENTS
from heapwright.engines.forest.selectors import Selectors, Tangled
from heapwright.result import GaveUp, Result, Stats
from heapwright.shape.labels import labels_of
from heapwright.shape.task import Alarm, Task

if TYPE_CHECKING:
    from heapwright.shape.obligation import Goal, Obligation

_FIRST_EXACT_STEPS: Final = 100
_MOST_PORTS: Final = 18
_MOST_NAMELESS: Final = 8
#: Once safety is proved, finer abstractions get so many more images to prove the remaining goals.
_IMAGES_FOR_GOALS: Final = 30_000


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._selectors = Selectors(task.program.pointer_size)
        self._orders = labels_of(task).orders
        self._uses_orders = task.obligation is not None
        self._level = 0
        self._is_calibrated = False
        self._keeps_dead_variables = False
        self._fixpoint: Fixpoint | None = None
        self._safe: Result | None = None
        self._proved: set[str] = set()

    def run(self, budget: Budget) -> Result:
        try:
            while not self._attempt(budget):
                pass
        except (OutOfSteps, OutOfTime):
            raise
        except GaveUp:
            if self._safe is None:
                raise
        assert self._safe is not None
        goals = self._task.obligation.goals if self._task.obligation else ()
        reason = "it does not follow from the forest automata at the return"
        parts = [goal.part(True) if goal.name in self._proved else goal.part(False, reason) for goal in goals]
        return self._safe._replace(functions=tuple(parts))

    def _attempt(self, budget: Budget) -> bool:
        """Gives False if the analysis is to go on, with the settings that it has left."""
        fixpoint = self._fixpoint = self._fixpoint or self._start(budget)
        fixpoint.machine.use(budget)
        try:
            fixpoint.solve()
            if self._conclude(fixpoint):
                return True
        except Alarm as alarm:
            self._refine(fixpoint.machine, alarm)
        except Tangled:
            self._untangle(fixpoint)
            return False
        except Rekeyed:
            self._orders = ()
        self._fixpoint = None
        return False

    def _start(self, budget: Budget) -> Fixpoint:
        precision = REFINEMENTS[self._level]._replace(dead_variables=self._keeps_dead_variables)
        machine = Machine(self._task, Alphabet(precision, self._selectors), budget)
        if self._uses_orders:
            machine.follow([(order.owner, order.link, order.key) for order in self._orders])
        if self._task.obligation is not None:
            from heapwright.engines.forest.inputs import Inputs

            machine.inputs = Inputs(machine, self._task.obligation).states
        return Fixpoint(machine, None if self._safe is None else _IMAGES_FOR_GOALS)

    def _conclude(self, fixpoint: Fixpoint) -> bool:
        machine, forests = fixpoint.machine, list(fixpoint.forests.values())
        obligation = self._task.obligation
        returned = [state for forest in forests if not forest.control for state in machine.states_of(forest)]
        proved = _goals_that_hold(machine, obligation, self._open_goals(), returned) if obligation else []
        if proved or self._safe is None:
            if not is_inductive(machine, fixpoint.forests):
                raise GaveUp("the invariant that was found is not inductive")
            self._proved.update(goal.name for goal in proved)
            self._safe = Result("", "proved", stats=Stats("forest", len(forests), fixpoint.images))
            if self._task.options.show_invariants or self._task.options.pictures:
                from heapwright.engines.forest.display import invariants

                self._safe = self._safe._replace(invariants=invariants(self._task, forests))
        if obligation is None or not self._open_goals() or self._level + 1 == len(REFINEMENTS):
            return True
        returned = self._exact_runs(machine)
        if not _goals_that_hold(machine, obligation, self._open_goals(), returned):
            return True
        self._level += 1
        return False

    def _open_goals(self) -> list[Goal]:
        goals = self._task.obligation.goals if self._task.obligation else ()
        return [goal for goal in goals if goal.name not in self._proved and not goal.claim.temporal]

    def _refine(self, machine: Machine, alarm: Alarm) -> None:
        try:
            self._exact_runs(machine)
        except Alarm:
            raise alarm from None
        if alarm.id == "leak" and machine.normaliser.needed_dead_variable and not self._keeps_dead_variables:
            self._keeps_dead_variables = True
        elif alarm.id == "assertion" and self._orders and not self._uses_orders:
            self._uses_orders = True
        elif self._level + 1 < len(REFINEMENTS):
            self._level += 1
        else:
            raise alarm

    def _untangle(self, fixpoint: Fixpoint) -> None:
        """The cause is a bad choice of tree edges, or heaps that the abstraction made up, or the program."""
        selectors = self._selectors
        limits = (selectors.most_ports, selectors.most_nameless)
        if not self._is_calibrated:
            from heapwright.engines.forest.calibration import calibrate

            fixpoint.machine.use(fixpoint.machine.budget)
            has_new_edges = calibrate(fixpoint.machine)
            self._is_calibrated = True
            if has_new_edges:
                self._level, self._fixpoint = 0, None
        elif REFINEMENTS[self._level].height == 0:
            self._level, self._fixpoint = self._level + 1, None
        else:
            selectors.allow(limits[0] + 2, limits[1] + 1)
        if selectors.most_ports > _MOST_PORTS or selectors.most_nameless > _MOST_NAMELESS:
            raise GaveUp("the heap has more cut-points than boxes can hide") from None

    def _exact_runs(self, machine: Machine) -> list[State]:
        """Follows the shortest runs with no abstraction. What goes wrong in them, no refinement can mend.

        Gives the states in which a function under contract has returned.
        """
        queue = deque(machine.initial_states())
        machine.returned = []
        for _ in range(_FIRST_EXACT_STEPS << self._level):
            if not queue:
                break
            state, machine.pending = queue.popleft(), []
            try:
                if machine.advance(state):
                    if machine.checks.leaks and state.frames[-1].flow.is_head[state.frames[-1].index]:
                        machine.check_leaks(state)
                    queue.append(state)
            except (Infeasible, Rekeyed, Tangled):
                pass
            except Fault as fault:
                raise machine.alarm(state, fault) from None
            queue += machine.pending
        return machine.returned


def _goals_that_hold(
    machine: Machine, obligation: Obligation, goals: list[Goal], states: list[State]
) -> list[Goal]:
    from heapwright.engines.forest.goals import Goals

    judge = Goals(machine, obligation)
    if any(judge.may_leak(state) for state in states):
        raise Alarm("leak", machine.task.function.position)
    return [goal for goal in goals if all(judge.holds(goal.claim, state) for state in states)]
