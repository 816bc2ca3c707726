"""One attempt at a proof, with one set of predicates and one precision.

States run on as they are until they reach a loop head, where they are blurred and joined. A
block that is lost stays lost, so leaks are looked for only there and where a run ends.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING

from heapwright.budget import Budget
from heapwright.engines.tvl.heap.blur import Blur, Blurred
from heapwright.engines.tvl.heap.interpreter import Interpreter
from heapwright.engines.tvl.heap.memory import Memory
from heapwright.engines.tvl.heap.schema import ROOT
from heapwright.engines.tvl.heap.state import KEPT, State, Variable
from heapwright.engines.tvl.heap.values import Pointer, Value
from heapwright.engines.tvl.relations import members
from heapwright.forms.commands import HEAP, Command, Return, Stop
from heapwright.forms.flow import Flow
from heapwright.result import GaveUp
from heapwright.shape.task import Alarm, Task

if TYPE_CHECKING:
    from heapwright.engines.tvl.heap.claims import Claims

_START = "start"  #: the key of the state before the first command
_BUSY_JOIN = 40  #: a join that so many paths from one state reach is treated as a loop head from then on


class Fixpoint:
    def __init__(self, task: Task, memory: Memory, interpreter: Interpreter, blur: Blur) -> None:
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
        self._blur = blur
        self.stored: dict[Hashable, Blurred] = {}
        self.steps = 0
        self._queue: list[tuple[tuple[int, ...], int, Hashable]] = []
        self._queued: set[Hashable] = set()
        self._serial = count()
        self._busy: set[tuple[Flow, int]] = set()
        self._unchecked: list[Hashable] = []
        self._enqueue(_START, ())

    def solve(self, budget: Budget, most_steps: int, most_states: int) -> None:
        """Resumes after `OutOfSteps`."""
        self._shapes.budget = budget
        while self._queue or self._unchecked:
            while self._queue:
                if self.steps > most_steps or len(self.stored) > most_states:
                    raise GaveUp("the program has too many states to keep them all apart")
                successors = list(self._post(self._queue[0][2], budget))
                self._queued.remove(heappop(self._queue)[2])
                for key, new in successors:
                    self._store(key, new)
                if not self._queue:
                    self._unchecked = [_START, *self.stored]
            self._check(budget)

    def _check(self, budget: Budget) -> None:
        """The separate pass that shows the stored states to be inductive.

        A join that became a loop head late may leave a successor uncovered, which reopens the search.
        """
        while self._unchecked and not self._queue:
            for key, new in self._post(self._unchecked[-1], budget):
                if key not in self.stored or self._blur.join(self.stored[key], new) is not None:
                    self._enqueue(self._unchecked[-1], ())
            self._unchecked.pop()

    def _store(self, key: Hashable, new: Blurred) -> None:
        joined = self._blur.join(self.stored[key], new) if key in self.stored else new
        if joined is not None:
            self.stored[key], state = joined, joined.state
            self._enqueue(
                key, tuple([flow.rank[i] for flow, i in (*state.callers, (state.flow, state.index))])
            )

    def _enqueue(self, key: Hashable, place: tuple[int, ...]) -> None:
        if key not in self._queued:
            self._queued.add(key)
            heappush(self._queue, (place, next(self._serial), key))

    def _post(self, key: Hashable, budget: Budget) -> Iterator[tuple[Hashable, Blurred]]:
        """The blurred states at the loop heads that a stored state reaches next."""
        pending = self._initial() if key is _START else list(self._advance(self.stored[key].state.copy()))
        visits: dict[tuple[Flow, int], int] = {}
        while pending:
            budget.spend()
            state = pending.pop()
            flow, index = place = state.flow, state.index
            if index < 0:
                raise GaveUp("a function that should never return may do so", flow.function.position)
            if flow.is_join[index]:
                visits[place] = visits.get(place, 0) + 1
                if visits[place] > _BUSY_JOIN:
                    self._busy.add(place)
            if not (flow.is_head[index] or place in self._busy):
                pending += self._advance(state)
            elif self._shapes.find_owners(state):
                self._drop_dead_variables(state)
                if blurred := self._blur.blur(state):
                    yield blurred

    def _initial(self) -> list[State]:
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
        roots = members(shapes.where(state, ROOT) & shapes.existing(state))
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
