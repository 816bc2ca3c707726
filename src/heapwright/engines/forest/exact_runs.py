"""Follows the shortest runs with no abstraction, to tell the alarms that no refinement can mend.

The runs advance breadth first and are never folded. A fault in one of them would come back at every
precision, so the engine stops there and leaves it to the search for a counterexample.
"""

from __future__ import annotations

from collections import deque

from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.stops import ExactAlarm, KeyOverwritten, TooManyCutPoints
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import State


def exact_runs(machine: Machine, steps: int) -> list[State]:
    """Gives the states in which a function under contract has returned. A fault raises `ExactAlarm`."""
    machine.surgeon.forget_unfinished()
    queue = deque(machine.initial_states())
    machine.returned = []
    for _ in range(steps):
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
        except (Infeasible, KeyOverwritten, TooManyCutPoints):
            machine.surgeon.forget_unfinished()
        except Fault as fault:
            raise ExactAlarm(fault.id, machine.alarm(state, fault).position) from None
        queue += machine.pending
    return machine.returned
