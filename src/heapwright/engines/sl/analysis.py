# compiled: sl
"""Symbolic heaps as a domain, at one precision.

A state of the domain stands at a loop head, at a join that many cases have reached, or at the exit of a
function that is summarised. The step from an exit resumes the callers that wait for it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Final

from heapwright.analysis.fixpoint import Fixpoint
from heapwright.analysis.inductive import Check, NotInductive
from heapwright.analysis.stops import ManyCutpoints, Unbounded
from heapwright.analysis.task import Alarm
from heapwright.budget import Budget
from heapwright.engines.sl.lending import lend_fields, spare, store_after, uses_of_parameters
from heapwright.engines.sl.locality import Caller, Footprint, footprints
from heapwright.engines.sl.overlays import OverlayMachine
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.spanning import Orientation, Reoriented
from heapwright.engines.sl.summaries import Summary, summary_of
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import Branch, Call, Load, Mark
from heapwright.forms.expressions import Choice
from heapwright.forms.flow import Flow, recursive_functions
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp, Position
from heapwright.semantics.access import Fault
from heapwright.semantics.arithmetic import identity
from heapwright.semantics.interpreter import Infeasible, is_in_endless_loop, where
from heapwright.semantics.memory import Frame, Pointer, State

#: A run that makes no choice is followed exactly through so many joins.
_UNROLLED: Final = 300
_MOST_CUTPOINTS: Final = 6
#: The summaries for one skeleton, of which the last then takes in all further grammars.
_MOST_CONTEXTS: Final = 2
#: The case splits after which a run is folded at the next join, even outside a loop.
_PATIENCE: Final = 3
#: Balance and counts of references are off within an operation, and are best folded at loops and calls.
_LONG_PATIENCE: Final = 30
#: With more pointers than this that may each be NULL, it is folded after every split.
_WIDE: Final = 12
#: Inside a model of the C library, where arrays are followed.
_MODEL_PATIENCE: Final = 12
_LONGEST_STRETCH: Final = 8
_LONGEST_TEST: Final = 4


class Analysis(OverlayMachine):
    def __init__(
        self, program: Program, budget: Budget, precision: Precision, orientation: Orientation
    ) -> None:
        super().__init__(program, budget, precision, orientation)
        self.whole = precision  #: `precision` is that of the state in hand
        widest = max(precision.survey.most_variables, precision.survey.most_links)
        self._is_wide = precision.keeps_apart or (widest > _WIDE and not precision.keeps_data)
        self.patience = _LONG_PATIENCE if precision.measure or precision.counters else _PATIENCE
        self._punctuated: set[Function] = set()
        self.culprits: list[Function] = []  #: the stack of the run that stopped the analysis
        self.fixpoint: Fixpoint[SymbolicHeap] = Fixpoint(self)
        self.is_checking = False  #: in the separate pass, which may not change a summary
        self.may_complete = False  #: some run may come to a proper end, or stay in an endless loop
        self.recursive = recursive_functions(program, False)
        self.summaries: dict[Hashable, list[Summary]] = {}  #: by the skeleton of their start
        self.unstarted: list[Summary] = []
        self.make_starts: Callable[[], list[State]] | None = None  #: under a contract
        self._footprints: dict[str, Footprint] = {}
        self._uses: dict[str, list[int]] = {}
        self._starts: list[State] | None = None
        self._sources: list[SymbolicHeap] = []
        self._arrivals: list[SymbolicHeap] = []
        self._passed: list[State] | None = None
        self._origin: SymbolicHeap | None = None
        self._on_call: Callable[[SymbolicHeap, SymbolicHeap, SymbolicHeap], None] | None = None
        self.may_stop = False  #: some run may end, properly or not

    def initial_states(self) -> list[State]:
        if self._starts is None:
            self._starts = [self.boot()] if self.make_starts is None else self.make_starts()
        return [state.copy() for state in self._starts]

    def all_summaries(self) -> list[Summary]:
        return [summary for summaries in self.summaries.values() for summary in summaries]

    @property
    def transitions(self) -> int:
        return self.fixpoint.transitions

    def entries(self) -> list[SymbolicHeap]:
        return self.fixpoint.invariant.states()

    def begin_check(self) -> None:
        """Prepares the separate pass, in which each summary has just the exits that the invariant lists."""
        self.is_checking, self.unstarted = True, self.all_summaries()
        for summary in self.unstarted:
            summary.exits = []
        for heap in self.entries():
            exited = None if heap.sample.frames else summary_of(heap.sample)
            if exited is not None:
                exited.exits.append(heap)

    def has_outgrown(self) -> bool:
        """Whether steps that were taken may have more successors by now."""
        return self.sharing is not None and self.sharing.has_grown

    def revisit_all(self) -> None:
        if self.sharing is not None:
            self.sharing.has_grown = False
        self.is_checking, self.unstarted = False, self.all_summaries()
        self.fixpoint.revisit(self.fixpoint.invariant.disjuncts)

    def heads(self) -> list[SymbolicHeap]:
        """The complete invariant, with the states that pass a loop head and are not folded there."""
        passed = self._passed = []
        self.begin_check()
        Check(self, self.fixpoint.invariant).run()
        self._passed, self.is_checking = None, False
        for state in passed:
            try:
                self.fixpoint.cover(self.abstract(state))
            except (Infeasible, Reoriented):
                continue
        return self.entries()

    def steps(
        self, on_call: Callable[[SymbolicHeap, SymbolicHeap, SymbolicHeap], None]
    ) -> list[tuple[SymbolicHeap, list[SymbolicHeap]]]:
        """The arrivals from each disjunct and each start of a summary, once the invariant is checked.

        `on_call` is given the source of the step, the start of the summary, and the footprint that is passed.
        """
        self.begin_check()
        summaries, self.unstarted, self._on_call = self.unstarted, [], on_call
        found = []
        for heap in self.entries():
            self._origin = heap
            found.append((heap, self.post(heap)))
        for summary in summaries:
            self._origin, self._arrivals, self.unstarted = summary.start, [], [summary]
            found.append((summary.start, self._with_new_summaries()))
        self._on_call = self._origin = None
        return found

    # The domain

    def starts(self) -> list[SymbolicHeap]:
        self._arrivals = []
        self._run(self.initial_states(), [])
        return self._with_new_summaries()

    def post(self, state: SymbolicHeap) -> list[SymbolicHeap]:
        self._arrivals = []
        exited = None if state.sample.frames else summary_of(state.sample)
        if exited is None:
            self._run([self._instance(state)], [state])
        elif not self.is_checking:  # There, each call is joined with all exits at once.
            if state not in exited.exits:
                exited.exits.append(state)
            for caller, sources in list(exited.current_callers()):
                self._run(self.resumed(caller, state), [*sources, state])
        return self._with_new_summaries()

    def _with_new_summaries(self) -> list[SymbolicHeap]:
        while self.unstarted:
            summary = self.unstarted.pop()
            state = self._instance(summary.start)
            state.held += (summary, *[summary.start.slots.values[place] for place in summary.places])
            self._run([state], [summary.start])
        if self.whole.has_segments:  # A join of special cases may lose a face that the general one has.
            self._arrivals.sort(key=_symbols, reverse=True)
        return self._arrivals

    def key(self, state: SymbolicHeap) -> Hashable:
        return state.skeleton

    def rank(self, state: SymbolicHeap) -> tuple[int, ...]:
        return tuple([frame.flow.rank[frame.index] for frame in state.sample.frames])

    def includes(self, big: SymbolicHeap, small: SymbolicHeap) -> bool:
        return big.includes(small)

    def widen(self, old: SymbolicHeap | None, new: SymbolicHeap) -> SymbolicHeap | None:
        if old is None:
            return self._join(new, new)
        joined = old
        while not joined.includes(new):
            if not joined.fits(new):
                return None
            joined = self._join(joined, new)
        old.is_superseded = joined is not old
        return joined

    def _join(self, old: SymbolicHeap, new: SymbolicHeap) -> SymbolicHeap:
        self.budget.spend(self.effort.take() + self.book.take_work())
        count = len(new.slots.values)
        self.budget.spend(10 + min(count, 30 if self.whole.has_segments else 6) * count)
        return old.join(new, self.book, self._precision_of(old.sample), old.rounds)

    def _precision_of(self, state: State) -> Precision:
        if not self.whole.of_summaries:
            return self.whole
        summary = summary_of(state)
        function = state.frames[0].flow.function if summary is None else summary.function
        return self.whole.of_summaries.get(function.name, self.whole)

    def abstract(self, state: State) -> SymbolicHeap:
        outer = self.precision
        self.use(self._precision_of(state))
        heap = super().abstract(state)
        self.use(outer)
        return heap

    # Runs

    def _instance(self, heap: SymbolicHeap) -> State:
        state = heap.state(len(self.precision.counted))
        # From a join inside a loop it goes no further than the head.
        state.forks = int(bool(state.frames) and _is_inner_join(state.frames[-1]))
        return state

    def _run(self, states: list[State], sources: list[SymbolicHeap]) -> None:
        """Runs the states until each has ended, or has arrived where it is folded."""
        self._sources = sources
        self.pending = [state for state in states if self.read(state)]
        while self.pending:
            state = self.pending.pop()
            self.use(self._precision_of(state))
            try:
                joins = 0
                while self.advance(state):
                    frame = state.frames[-1]
                    joins += 1
                    is_head = frame.flow.is_head[frame.index]
                    patience = self._patience(frame, is_head)
                    is_exact = not self.whole.has_segments or frame.flow.function in self.whole.survey.exact
                    unrolled = _UNROLLED if is_exact else 0
                    is_due = is_head and (joins > unrolled or (bool(sources) and self._is_open(frame)))
                    is_passed = is_head and joins <= unrolled and self._leaves_loop(state)
                    if (is_due or state.forks > patience) and not is_passed:
                        self._materialise_at_join(state)
                        self.may_complete = self.may_complete or is_in_endless_loop(state)
                        self._arrive(state)
                        break
                    if is_head and self._passed is not None:
                        self._passed.append(state.copy())
            except Infeasible:
                pass
            except NotInductive:
                raise
            except (Fault, GaveUp) as cause:
                self.fail(state, cause)

    def _materialise_at_join(self, state: State) -> None:
        waiting = len(self.pending)
        try:
            self.materialise_variables(state)
        finally:
            for index in range(waiting, len(self.pending)):
                self.pending[index].has_arrived = True
                self.pending[index].forks += 1

    def leave(self, state: State, result: object) -> bool:
        if len(state.frames) == 1:
            self.materialise_variables(state)
        return super().leave(state, result)

    def _is_open(self, frame: Frame) -> bool:
        is_patient = self.patience == _LONG_PATIENCE and not frame.flow.function.is_model
        return is_patient or _is_open_loop(frame)

    def _leaves_loop(self, state: State) -> bool:
        """Whether the loop surely ends here. A fold would lose on which side a search has ended."""
        if self.heights is None or self.monitor is not None:
            return False
        trial, waiting, flow = state.copy(), len(self.pending), state.frames[-1].flow
        try:
            for _ in range(_LONGEST_TEST):
                index = trial.frames[-1].index
                command = flow.code[index]
                if not isinstance(command, (Mark, Load, Branch)) or not self.step(trial):
                    break
                if isinstance(command, Branch):
                    stays = flow.stays_in_loop(index)
                    is_taken = trial.frames[-1].index == command.next
                    return len(self.pending) == waiting and stays is not None and stays != is_taken
        except (Infeasible, Fault):
            pass
        finally:
            del self.pending[waiting:]
        return False

    def _patience(self, frame: Frame, is_head: bool) -> int:
        if is_head:
            return 2 if frame.flow.function.is_model else 0
        if self.whole.has_segments and frame.flow.function in self.whole.survey.exact:
            return _MODEL_PATIENCE
        return 0 if self._is_wide else self.patience

    def flow(self, function: Function) -> Flow:
        """In a wide state, even straight code such as `free(a); free(b);` doubles the cases at each step."""
        flow = super().flow(function)
        if self._is_wide and not function.is_model and function not in self._punctuated:
            self._punctuated.add(function)
            flow.add_joins(_LONGEST_STRETCH)
        return flow

    def _arrive(self, state: State) -> None:
        heap = self.abstract(state)
        self.check_size(heap, state)
        if self.is_checking and self.has_outgrown():
            raise NotInductive
        self._arrivals.append(heap)

    def fail(self, state: State, cause: Exception) -> None:
        self.culprits = [frame.flow.function for frame in state.frames]
        raise Alarm(cause.id, self.position(state)) if isinstance(cause, Fault) else cause

    def position(self, state: State) -> Position:
        return where(state) if state.frames else self.program.initialiser.position

    # Calls

    def call(self, state: State, command: Call) -> bool:
        function = self.callee(state, command)
        # Through pointers, a function may call itself once without any recursion.
        active = [frame for frame in state.frames if frame.flow.function is function]
        is_recursive = function.name in self.recursive or len(active) > 1
        if not is_recursive and function.name not in self.precision.summarised:
            return super().call(state, command)
        self.materialise_variables(state)
        arguments = self.arguments(state, command, function)
        inside = state.copy()
        self.enter(inside, function, arguments)
        self._footprints = self._footprints or footprints(self.program)
        footprint = self._footprints[function.name]
        if self.sharing is not None:  # What the caller has finished with goes back to the pool.
            self.collect(inside)
            self.fold(inside)
        caller = self._lender(state, inside, footprint) if self.whole.may_lend() else None
        caller = caller or Caller(self, inside, footprint)
        if len(caller.cutpoints) > _MOST_CUTPOINTS:
            if not is_recursive:
                return super().call(state, command)
            raise ManyCutpoints(
                "each level of this recursion keeps pointers into what the next may reach", where(state)
            )
        stand_ins = [loan.stand_in for loan in caller.loans]
        for number in [number for number in caller.cutpoints if number not in stand_ins]:
            if self.sharing is None:
                self.expose(state, number)
            elif isinstance(caller.rest.blocks[number], PredicateInstance):
                raise Unbounded("the caller and the callee share a part of a counted object", where(state))
            self.lend(caller.rest, number)
        caller.split()
        heap = self.abstract(caller.callee)
        if self.is_checking and self.has_outgrown():
            raise NotInductive
        summary = self._summary(heap)
        if self._on_call is not None and self._origin is not None:
            self._on_call(self._origin, summary.start, heap)
        caller.rest.numbers = heap.slots.numbers
        caller.arguments = [heap.slots.value(place) for place in summary.places]
        if not self.is_checking:
            summary.callers.append((caller, self._sources))
        for exit in summary.current_exits():
            self.pending += self.resumed(caller, exit)
        return False

    def _lender(self, state: State, inside: State, footprint: Footprint) -> Caller | None:
        """One that lends and spares single fields. None if the callee may reach their blocks."""
        size, inside, store = self.size_type.size, inside.copy(), store_after(state.frames[-1])
        self._uses = self._uses or uses_of_parameters(self.program)
        given = [identity(value) for value in inside.frames[-1].registers]
        uses = self._uses[inside.frames[-1].flow.function.name]
        loans = lend_fields(inside, uses, self.collector.kept_by_callers(inside), size)
        holders = [loan.holder for loan in loans]
        if store is not None and store.type.size == size:
            target = self.evaluate(state, store.address)
            if isinstance(target, Pointer) and spare(inside, target.moved(store.offset), given, size):
                holders.append(target.block)
        if not holders:
            return None
        caller = Caller(self, inside, footprint)
        caller.loans = loans
        return None if any(caller.reaches(number) for number in holders) else caller

    def _summary(self, heap: SymbolicHeap) -> Summary:
        """One whose start includes the footprint. Each new start is wider than the last, so there are few."""
        summaries = self.summaries.setdefault(heap.skeleton, [])
        for summary in summaries:
            if summary.start.includes(heap):
                return summary
        if self.is_checking:
            raise NotInductive
        fitting = [summary for summary in summaries if summary.start.fits(heap)]
        wider = Summary(self._join(fitting[-1].start if fitting else heap, heap))
        if len(fitting) >= _MOST_CONTEXTS and fitting[-1].widen_to(wider):
            wider = fitting[-1]
        else:
            summaries.append(wider)
        self.unstarted += [] if wider in self.unstarted else [wider]
        return self._summary(heap)

    def resumed(self, caller: Caller, exit: SymbolicHeap) -> list[State]:
        self.budget.spend(10)
        state = caller.resume(self._instance(exit))
        return [] if state is None else [state]

    def finish(self, state: State, result: object) -> None:
        if summary_of(state) is None:
            self.conclude(state, result)
        else:
            state.held += (result,)
            self._arrive(state)

    def conclude(self, state: State, result: object) -> None:
        """The function that is being checked has returned."""
        self.stop(state)
        self.complete(state)

    def complete(self, state: State) -> None:
        self.may_complete = True

    def stop(self, state: State) -> None:
        self.may_stop = True
        if self.checks.cleanup and summary_of(state) is not None:
            raise Fault("leak", "the callers' blocks are not known here")
        super().stop(state)


def _symbols(heap: SymbolicHeap) -> int:
    return len({symbol for value in heap.slots.values.values() for symbol, _ in value.terms})


def _is_inner_join(frame: Frame) -> bool:
    return frame.flow.is_join[frame.index] and not frame.flow.is_head[frame.index]


def _is_open_loop(frame: Frame) -> bool:
    """Whether an input decides if the loop at this head goes on, so that no run through it is exact."""
    head = frame.flow.code[frame.index]
    test = frame.flow.code[head.next] if isinstance(head, Mark) else head
    return isinstance(test, Branch) and isinstance(test.condition, Choice)
