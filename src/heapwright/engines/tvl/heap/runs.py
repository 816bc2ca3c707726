"""Runs from one loop head to the next, and what is checked on the way: faults, leaks and goals.

A block that is lost stays lost, so leaks are looked for only at loop heads and where a run ends.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from heapwright.analysis.stops import NotModelled
from heapwright.analysis.task import Alarm, Task
from heapwright.engines.tvl.heap.interpreter import Interpreter
from heapwright.engines.tvl.heap.memory import Memory
from heapwright.engines.tvl.heap.schema import ROOT
from heapwright.engines.tvl.heap.state import KEPT, State, Variable
from heapwright.engines.tvl.heap.values import Pointer, Value
from heapwright.engines.tvl.relations import members
from heapwright.forms.commands import HEAP, Command, Return, Stop
from heapwright.forms.flow import Flow

if TYPE_CHECKING:
    from heapwright.engines.tvl.heap.claims import Claims

_BUSY_JOIN = 40  #: a join that so many paths from one state reach is treated as a loop head from then on


class Runs:
    def __init__(self, task: Task, memory: Memory, interpreter: Interpreter) -> None:
        self.unproved: set[str] = set()  #: the names of goals
        self.has_postponed_leaks = False
        self._claims: Claims | None = None
        if task.obligation is not None:
            from heapwright.engines.tvl.heap import claims

            self._claims = claims.Claims(task.obligation, task.program, memory, interpreter)
        self._task = task
        self._checks = task.program.checks
        self._shapes = memory.shapes
        self._interpreter = interpreter
        self.steps = 0
        self.busy: set[tuple[Flow, int]] = set()

    def arrivals(self, source: State | None) -> Iterator[State]:
        """The states at the loop heads that come next after a state, or after the start."""
        pending = self._starts() if source is None else list(self._advance(source.copy()))
        visits: Counter[tuple[Flow, int]] = Counter()
        while pending:
            self._shapes.budget.spend()
            state = pending.pop()
            flow, index = place = state.flow, state.index
            if index < 0:
                raise NotModelled("a function that should never return may do so", flow.function.position)
            if flow.is_join[index]:
                visits[place] += 1
                if visits[place] > _BUSY_JOIN:
                    self.busy.add(place)
            if not (flow.is_head[index] or place in self.busy):
                pending += self._advance(state)
            elif self._shapes.find_owners(state):
                self._drop_dead_variables(state)
                yield state

    def _starts(self) -> list[State]:
        empty = self._shapes.vocabulary.empty()
        if self._claims is None:
            return [State(empty, self._interpreter.flow(self._task.program.initialiser))]
        from heapwright.engines.tvl.heap.entry import Entrance

        return list(Entrance(self._claims).states(State(empty, self._interpreter.flow(self._task.function))))

    def _advance(self, state: State) -> Iterator[State]:
        self.steps += 1
        self._shapes.compact(state)
        command = state.flow.code[state.index]
        if isinstance(command, Stop):
            self._drop_dead_variables(state)
            if command.how != "assume":
                self._check_end(state, command)
        elif isinstance(command, Return) and not state.callers:
            cases, result = self._interpreter.leave(state, command)
            for case in cases:
                if state.flow.function is self._task.program.initialiser:
                    case.flow, case.index = self._interpreter.flow(self._task.function), 0
                    yield case
                elif self._claims is None:
                    self._check_end(case, command)
                elif self._shapes.find_owners(case):
                    self._check_goals(self._claims, case, result, command)
        else:
            yield from self._interpreter.step(state, command)

    def _check_goals(self, claims: Claims, state: State, result: Value, command: Command) -> None:
        for case in claims.finish(state, result):
            self._check_end(case, command)
        for goal in claims.obligation.goals:
            if goal.name not in self.unproved and not claims.holds(state, goal.claim):
                self.unproved.add(goal.name)

    def _check_end(self, state: State, command: Command) -> None:
        allocated = [n for n in members(self._shapes.existing(state)) if state.cells[n].storage == HEAP]
        if (self._checks.cleanup and allocated) or (self._checks.leaks and self._lost(state)):
            raise Alarm("leak", command.position)

    def _lost(self, state: State) -> int:
        """The roots of the forest that no variable surely reaches. Every other cell hangs from a root."""
        shapes = self._shapes
        held = {value.node for value in state.held(KEPT) if isinstance(value, Pointer)}
        roots = members(shapes.existing(state) & ~shapes.where_not(state, ROOT))
        loose = sum([1 << node for node in roots if state.cells[node].storage == HEAP and node not in held])
        return loose and loose & ~shapes.surely_reachable(state, sum([1 << node for node in held]))

    def _drop_dead_variables(self, state: State) -> None:
        """A dead pointer stays only if, without it, a cell would seem lost."""
        frames = [(flow, flow.live_during_call(index)) for flow, index in state.callers]
        frames.append((state.flow, state.flow.live[state.index]))
        spare: dict[Variable, Pointer] = {}
        for name, value in sorted(state.variables.items()):
            depth, index = name
            if value is None or (
                depth >= 0 and not (frames[depth][1] | frames[depth][0].in_memory) >> index & 1
            ):
                del state.variables[name]
                if isinstance(value, Pointer) and frames[depth][0].variables >> index & 1:
                    spare[name] = value
        if not (self._checks.leaks or self._checks.cleanup) or not self._lost(state):
            return
        urgent = -1
        if self._shapes.features.has_graph and not isinstance(state.flow.code[state.index], Stop):
            # Blurring keeps a lost cell only if it is one of the input's, so no other can wait.
            self.has_postponed_leaks = True
            urgent = self._shapes.select(state, lambda cell: cell.origin < 0)
        state.variables.update(spare)
        if self._lost(state) & urgent:
            raise Alarm("leak", state.flow.code[state.index].position)
        for name, value in spare.items():
            del state.variables[name]
            if self._lost(state) & urgent:
                state.variables[name] = value
