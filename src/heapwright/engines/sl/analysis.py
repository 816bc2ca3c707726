# compiled: sl
"""The fixpoint at one precision: symbolic heaps at loop heads, and summaries of recursive functions."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Final

from heapwright.budget import UNLIMITED, Budget
from heapwright.concrete.access import Fault
from heapwright.concrete.interpreter import Infeasible, is_in_endless_loop, where
from heapwright.concrete.memory import Frame, State
from heapwright.engines.sl.locality import Caller, Footprint
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.spanning import Orientation, Reoriented
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.engines.sl.texts import TextMachine
from heapwright.forms.commands import Branch, Call, Mark
from heapwright.forms.expressions import Choice
from heapwright.forms.flow import call_graph, recursive_functions
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp, Position
from heapwright.shape.task import Alarm, NotInductive

#: A run that makes no choice is followed exactly through so many joins.
_UNROLLED: Final = 300
_MOST_BLOCKS: Final = 150
_MOST_CUTPOINTS: Final = 6


class _Uncovered(Exception):
    """The final pass reached a state that the invariant does not include."""


class Entry:
    """One disjunct of an invariant, or of the states in which a recursive function returns."""

    def __init__(self, heap: SymbolicHeap) -> None:
        self.heap = heap
        self.rounds = 0  #: joins that changed the numbers
        self.version = 0
        self.is_queued = False


class Context:
    """A recursive function, with the state in which it is called and those in which it then returns."""

    def __init__(self, start: SymbolicHeap, rounds: int) -> None:
        self.start = start
        self.rounds = rounds
        self.places = list(start.slots.pivots.values())
        self.exits: list[Entry] = []
        self.callers: list[
            tuple[Caller, list[tuple[Entry, int]]]
        ] = []  #: with the versions that they came from


class Analysis(TextMachine):
    def __init__(
        self, program: Program, budget: Budget, precision: Precision, orientation: Orientation
    ) -> None:
        super().__init__(program, budget, precision, orientation)
        self.table: dict[object, list[Entry]] = {}
        self.transitions = 0
        self.is_checking = False  #: in the final pass, which may not change the invariant
        self.recursive = recursive_functions(program, False)
        self._calls = call_graph(program)
        self._footprints: dict[Function, Footprint] = {}
        self.contexts: dict[object, list[Context]] = {}
        self._queue: list[tuple[tuple[int, ...], int, Entry]] = []
        self._enqueued = 0
        self._unstarted: list[Context] = []
        self._sources: list[tuple[Entry, int]] = []
        self._has_begun = False
        self._starts: list[State] | None = None
        self.make_starts: Callable[[], list[State]] | None = None  #: under a contract
        self._passed: list[State] | None = None
        self.may_complete = False  #: some run may come to a proper end, or stay in an endless loop

    def initial_states(self) -> list[State]:
        if self._starts is None:
            self._starts = [self.boot()] if self.make_starts is None else self.make_starts()
        return [state.copy() for state in self._starts]

    def entries(self) -> list[Entry]:
        return [entry for entries in self.table.values() for entry in entries]

    def heads(self) -> list[SymbolicHeap]:
        """The complete invariant, with the states that pass a loop head and are not folded there."""
        passed = self._passed = []
        self._visit_all(True)
        self._passed, self.is_checking = None, False
        for state in passed:
            try:
                self._cover(self.abstract(state))
            except (Infeasible, Reoriented):
                continue
        return [entry.heap for entry in self.entries()]

    def solve(self, steps: int) -> bool:
        """Works for about so many steps. Gives True once the invariant is complete; raises `Alarm`."""
        limit = self.budget.steps - steps
        if not self._has_begun:
            self._has_begun = True
            self._post(self.initial_states(), [])
        while (self._queue or self._unstarted) and self.budget.steps > limit:
            if self._unstarted:
                self._post([self._start(self._unstarted.pop())], [])
                continue
            entry = heappop(self._queue)[2]
            entry.is_queued = False
            context = _context_of(entry.heap.sample)
            if entry.heap.sample.frames or context is None:
                self._post([self._instance(entry.heap)], [(entry, entry.version)])
            else:
                self._return_to_callers(entry, context)
        return not self._queue and not self._unstarted

    def revisit(self, entries: list[Entry], contexts: list[Context]) -> None:
        """The program has changed: runs start afresh, and from these entries and contexts."""
        self._has_begun = False
        self._unstarted = contexts
        for entry in entries:
            self._enqueue(entry)

    def abandon(self) -> None:
        for _, _, entry in self._queue:
            entry.is_queued = False
        self._queue, self._unstarted = [], []

    def verify(self) -> None:
        """Checks that the invariant is inductive, with the commands and inclusion alone.

        Inclusion of numbers is incomplete, so what held for an entry may not be evident once it has
        grown. Then the search for the invariant goes on.
        """
        for _ in range(4):
            try:
                self._visit_all(True)
                return
            except _Uncovered:
                self._visit_all(False)
                self.solve(UNLIMITED // 2)
        raise NotInductive

    def _visit_all(self, is_checking: bool) -> None:
        self.is_checking = is_checking
        self._post(self.initial_states(), [])
        for context in [context for contexts in self.contexts.values() for context in contexts]:
            self._post([self._start(context)], [])
        for entry in self.entries():
            if entry.heap.sample.frames:
                self._post([self._instance(entry.heap)], [(entry, entry.version)])

    def _instance(self, heap: SymbolicHeap) -> State:
        state = heap.state(len(self.precision.counted))
        # From a join inside a loop it goes no further than the head.
        state.forks = int(bool(state.frames) and _is_inner_join(state.frames[-1]))
        return state

    def _post(self, states: list[State], sources: list[tuple[Entry, int]]) -> None:
        """Runs the states until each has ended, or is covered by the invariant."""
        self._sources = sources
        self.pending = states
        while self.pending:
            state = self.pending.pop()
            try:
                joins = 0
                while self.advance(state):
                    frame = state.frames[-1]
                    joins += 1
                    is_head = frame.flow.is_head[frame.index]
                    patience = (2 if frame.flow.function.is_model else 0) if is_head else 3
                    is_due = is_head and (joins > _UNROLLED or (bool(sources) and _is_open_loop(frame)))
                    if is_due or state.forks > patience:
                        self._cover(self.abstract(state))
                        break
                    if is_head and self._passed is not None:
                        self._passed.append(state.copy())
            except Infeasible:
                pass
            except (Fault, GaveUp) as cause:
                self.fail(state, cause)

    def fail(self, state: State, cause: Exception) -> None:
        raise Alarm(cause.id, self.position(state)) if isinstance(cause, Fault) else cause

    def position(self, state: State) -> Position:
        return where(state) if state.frames else self.program.initialiser.position

    def _cover(self, heap: SymbolicHeap) -> Entry | None:
        """Makes the invariant include the heap, and returns the entry for it if that is new."""
        self.transitions += 1
        self.may_complete = self.may_complete or (
            bool(heap.sample.frames) and is_in_endless_loop(heap.sample)
        )
        entries = self.table.setdefault(heap.skeleton, [])
        for entry in entries:
            if entry.heap.includes(heap):
                return None
        if self.is_checking:
            raise _Uncovered
        if len(heap.order) > _MOST_BLOCKS + self.globals:
            raise GaveUp(
                "the heap here grows in a shape for which no predicate was found", self.position(heap.sample)
            )
        for entry in entries:
            if entry.heap.fits(heap):
                while not entry.heap.includes(heap):
                    joined = self._join(entry.heap, heap, entry.rounds)
                    entry.rounds += joined.slots is not entry.heap.slots
                    entry.heap = joined
                entry.version += 1
                self._enqueue(entry)
                return None
        entries.append(Entry(self._join(heap, heap, 0)))
        self._enqueue(entries[-1])
        return entries[-1]

    def _join(self, old: SymbolicHeap, new: SymbolicHeap, rounds: int) -> SymbolicHeap:
        self.budget.spend(10 + len(new.slots.values) ** 2)
        return old.join(new, self.book, self.precision, rounds)

    def _enqueue(self, entry: Entry) -> None:
        if not entry.is_queued:
            entry.is_queued = True
            ranks = tuple([frame.flow.rank[frame.index] for frame in entry.heap.sample.frames])
            self._enqueued += 1
            heappush(self._queue, (ranks, self._enqueued, entry))

    # Recursion

    def call(self, state: State, command: Call) -> bool:
        function = self.callee(state, command)
        # Through pointers, a function may call itself once without any recursion.
        active = [frame for frame in state.frames if frame.flow.function is function]
        if function.name not in self.recursive and len(active) < 2:
            return super().call(state, command)
        arguments = self.arguments(state, command, function)
        inside = state.copy()
        self.enter(inside, function, arguments)
        caller = Caller(self, inside, self._footprint(function))
        if len(caller.cutpoints) > _MOST_CUTPOINTS:
            raise GaveUp(
                "each level of this recursion keeps pointers into what the next may reach", where(state)
            )
        for number in caller.cutpoints:
            self.expose(state, number)
        caller.split()
        heap = self.abstract(caller.callee)
        context = self._context(heap)
        caller.rest.numbers = heap.slots.numbers
        caller.arguments = [heap.slots.value(place) for place in context.places]
        if not self.is_checking:
            context.callers.append((caller, self._sources))
        for exit in context.exits:
            self.pending += self._resumed(caller, exit)
        return False

    def _footprint(self, function: Function) -> Footprint:
        if function not in self._footprints:
            self._footprints[function] = Footprint(self.program, self._calls, function.name)
        return self._footprints[function]

    def _context(self, heap: SymbolicHeap) -> Context:
        contexts = self.contexts.setdefault(heap.skeleton, [])
        for context in contexts:
            if context.start.includes(heap):
                return context
        if self.is_checking:
            raise _Uncovered
        fitting = [context for context in contexts if context.start.fits(heap)]
        rounds = fitting[-1].rounds + 1 if fitting else 0
        contexts.append(Context(self._join(fitting[-1].start if fitting else heap, heap, rounds), rounds))
        self._unstarted.append(contexts[-1])
        return self._context(heap)

    def _start(self, context: Context) -> State:
        state = self._instance(context.start)
        state.held += (context, *[context.start.slots.values[place] for place in context.places])
        return state

    def _resumed(self, caller: Caller, exit: Entry) -> list[State]:
        self.budget.spend(10)
        state = caller.resume(self._instance(exit.heap))
        return [] if state is None else [state]

    def _return_to_callers(self, exit: Entry, context: Context) -> None:
        context.callers = [(caller, sources) for caller, sources in context.callers if _are_current(sources)]
        for caller, sources in list(context.callers):
            self._post(self._resumed(caller, exit), [*sources, (exit, exit.version)])

    def finish(self, state: State, result: object) -> None:
        context = _context_of(state)
        if context is None:
            self.conclude(state, result)
            return
        state.held += (result,)
        entry = self._cover(self.abstract(state))
        if entry is not None:
            context.exits.append(entry)

    def conclude(self, state: State, result: object) -> None:
        """The function that is being checked has returned."""
        self.stop(state)
        self.complete(state)

    def complete(self, state: State) -> None:
        self.may_complete = True

    def stop(self, state: State) -> None:
        if self.checks.cleanup and _context_of(state) is not None:
            raise Fault("leak", "the callers' blocks are not known here")
        super().stop(state)


def _context_of(state: State) -> Context | None:
    for value in state.held:
        if isinstance(value, Context):
            return value
    return None


def _is_inner_join(frame: Frame) -> bool:
    return frame.flow.is_join[frame.index] and not frame.flow.is_head[frame.index]


def _is_open_loop(frame: Frame) -> bool:
    """Whether an input decides if the loop at this head goes on, so that no run through it is exact."""
    head = frame.flow.code[frame.index]
    test = frame.flow.code[head.next] if isinstance(head, Mark) else head
    return isinstance(test, Branch) and isinstance(test.condition, Choice)


def _are_current(sources: list[tuple[Entry, int]]) -> bool:
    return all(entry.version == version for entry, version in sources)
