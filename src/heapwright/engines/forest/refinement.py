"""What to try next when a fixpoint ends in an alarm, or in a heap with too many cut-points."""

from __future__ import annotations

from collections import deque
from typing import Final

from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget
from heapwright.contracts.labels import labels_of
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.orders import Rekeyed
from heapwright.engines.forest.precision import REFINEMENTS
from heapwright.engines.forest.selectors import Selectors, Tangled
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import State

_FEWEST_EXACT_STEPS: Final = 100
_MOST_PORTS: Final = 18
_MOST_NAMELESS: Final = 8


class Refinement:
    """The settings of the next attempt. They change only finitely often."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._selectors = Selectors(task.program.pointer_size)
        self._orders = labels_of(task).orders
        self._uses_orders = task.obligation is not None
        self._uses_old_links = task.obligation is not None
        self._keeps_dead_variables = False
        self._is_calibrated = False
        self.level = 0

    def machine(self, budget: Budget) -> Machine:
        precision = REFINEMENTS[self.level]._replace(dead_variables=self._keeps_dead_variables)
        machine = Machine(self._task, Alphabet(precision, self._selectors), budget)
        if self._uses_orders:
            machine.follow([(order.owner, order.link, order.key) for order in self._orders])
        if self._task.obligation is not None:
            from heapwright.engines.forest.inputs import Inputs

            machine.inputs = Inputs(machine, self._task.obligation, self._uses_old_links).states
        return machine

    def sharpen(self) -> bool:
        """Moves to the next precision, if there is one."""
        if self.level + 1 == len(REFINEMENTS):
            return False
        self.level += 1
        return True

    def exhaust(self) -> None:
        """The next alarm is final."""
        self.level, self._keeps_dead_variables = len(REFINEMENTS) - 1, True

    def drop_orders(self) -> None:
        self._orders = ()

    def after_alarm(self, machine: Machine, images: int, alarm: Alarm) -> None:
        """Raises an alarm if no refinement can help."""
        self.exact_runs(machine, images)
        needed_dead_variable = machine.normaliser.needed_dead_variable
        if alarm.id == "leak" and needed_dead_variable and not self._keeps_dead_variables:
            self._keeps_dead_variables = True
        elif alarm.id == "assertion" and self._orders and not self._uses_orders:
            self._uses_orders = True
        elif not self.sharpen():
            raise alarm

    def after_tangle(self, machine: Machine, images: int) -> bool:
        """Says whether the fixpoint can go on, with wider boxes, and need not start again.

        The cause is a bad choice of tree edges, or heaps that the abstraction made up, or the program.
        """
        selectors = self._selectors
        machine.use(machine.budget)
        self.exact_runs(machine, images)
        goes_on = True
        if not self._is_calibrated:
            from heapwright.engines.forest.calibration import calibrate

            if calibrate(machine):
                self.level, goes_on = 0, False
            self._is_calibrated = True
        elif REFINEMENTS[self.level].height == 0:
            goes_on = not self.sharpen()
        else:
            selectors.allow(selectors.most_ports + 2, selectors.most_nameless + 1)
        if self._uses_old_links and selectors.has_ghosts() and selectors.most_ports > _MOST_PORTS // 2:
            # The function moves cells far from their old neighbours. Its other goals may still hold.
            self._selectors = Selectors(self._task.program.pointer_size)
            self._uses_old_links, self._is_calibrated, self.level = False, False, 0
            return False
        if selectors.most_ports > _MOST_PORTS or selectors.most_nameless > _MOST_NAMELESS:
            raise GaveUp("the heap has more cut-points than boxes can hide") from None
        return goes_on

    def exact_runs(self, machine: Machine, images: int) -> list[State]:
        """Follows the shortest runs with no abstraction, for about as long as the fixpoint's `images` took.

        No refinement can mend what goes wrong in them, so a fault raises `Alarm`. Gives the states in
        which a function under contract has returned.
        """
        queue = deque(machine.initial_states())
        machine.returned = []
        for _ in range(_FEWEST_EXACT_STEPS + images * self.level):
            if not queue:
                break
            state, machine.pending = queue.popleft(), []
            try:
                if machine.advance(state):
                    queue.append(state)
                if machine.checks.leaks and (
                    not state.frames or state.frames[-1].flow.is_head[state.frames[-1].index]
                ):
                    machine.check_leaks(state)
            except (Infeasible, Rekeyed, Tangled):
                machine.use(machine.budget)
            except Fault as fault:
                raise machine.alarm(state, fault) from None
            queue += machine.pending
        return machine.returned
