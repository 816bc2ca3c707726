# compiled: sl
"""The analysis of a library's client. An alarm costs the function in which it arises, and no other.

Calls are switched on one by one. If one makes the invariant so weak that others fail, or takes
too long, the analysis goes back to where it was.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.fixpoint import Disjunct
from heapwright.analysis.task import Alarm
from heapwright.budget import Budget, OutOfTime
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.locality import Caller
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.summaries import Summary
from heapwright.engines.sl.survey import Survey
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import Allocate, Command
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import Frame, State

#: Of nodes in a container and of bytes in a block, so that a count of type `int` cannot wrap.
MOST_CELLS: Final = 1 << 29


class Checkpoint:
    def __init__(self, analysis: LibraryAnalysis) -> None:
        self.heaps = analysis.entries()
        self.summaries = {skeleton: group.copy() for skeleton, group in analysis.summaries.items()}
        self.details: list[tuple[Summary, list[SymbolicHeap], list[tuple[Caller, list[SymbolicHeap]]]]] = [
            (summary, summary.exits.copy(), summary.callers.copy()) for summary in analysis.all_summaries()
        ]
        self.alarms = analysis.alarms.copy()
        self.reached = analysis.reached.copy()


class LibraryAnalysis(Analysis):
    def __init__(self, program: Program, budget: Budget, earlier: LibraryAnalysis | None) -> None:
        survey = Survey(program)
        # Small constants are mostly status codes, at each of which a count would pause.
        survey.thresholds = [threshold for threshold in survey.thresholds if not 1 < threshold < 7]
        self.orientation: Orientation = Orientation(survey.loads) if earlier is None else earlier.orientation
        super().__init__(program, budget, Precision(survey, keeps_data=True), self.orientation)
        # The client's functions that make a container, or end one, are summarised.
        self.recursive |= {
            name
            for name in program.functions
            if name.startswith(("any_", "end_")) and self._is_client(program.functions[name])
        }
        self.precision.largest_block = MOST_CELLS
        self.unfolder.most_cells = [min(most, MOST_CELLS) for most in self.unfolder.most_cells]
        #: By the outermost function of the library's that was running, or else by the client's own.
        self.alarms: dict[Function, str] = {}
        self.reached: set[Command] = set()

    def _is_client(self, function: Function) -> bool:
        return function.position.file == self.program.file

    def step(self, state: State) -> bool:
        frame = state.frames[-1]
        self.reached.add(frame.flow.code[frame.index])
        return super().step(state)

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        if self.compare_numbers(
            state, ">", self.as_number(state, self.evaluate(state, command.size), self.size_type), MOST_CELLS
        ):
            raise Infeasible
        return super().allocate(state, frame, command)

    def leave(self, state: State, result: object) -> bool:
        """What a public function loses is found before it returns."""
        frames = state.frames
        if (
            len(frames) > 1
            and self._is_client(frames[-2].flow.function)
            and not self._is_client(frames[-1].flow.function)
        ):
            after = state.copy()
            after.held += (result,)
            self.pop_frame(after)
            after.frames.append(frames[-1].copy())
            after.frames[-1].registers = [None] * len(frames[-1].registers)
            self.collect(after)
        return super().leave(state, result)

    def fail(self, state: State, cause: Exception) -> None:
        if isinstance(cause, OutOfTime):
            raise cause
        functions = [frame.flow.function for frame in state.frames] or [
            self.program.functions[self.program.entry]
        ]
        culprit = next((function for function in functions if not self._is_client(function)), functions[0])
        stop = Alarm(cause.id, self.position(state)) if isinstance(cause, Fault) else cause
        self.alarms.setdefault(culprit, str(stop))

    def client_heads(self) -> list[Disjunct[SymbolicHeap]]:
        """The disjuncts at loops of the client, between public calls."""
        return [
            disjunct
            for disjunct in self.fixpoint.invariant.disjuncts
            if disjunct.state.sample.frames
            and self._is_client(disjunct.state.sample.frames[-1].flow.function)
        ]

    def extend(self, steps: int) -> bool:
        """Runs the calls that are switched on from every state between calls. Tells whether those grew."""
        before = [disjunct.state for disjunct in self.client_heads()]
        self.unstarted = [
            summary
            for summary in self.all_summaries()
            if self._is_client(summary.start.sample.frames[0].flow.function)
            and not summary.start.sample.frames[0].flow.function.parameters
        ]
        self.fixpoint.revisit(self.client_heads())
        limit = self.budget.steps - steps
        while self.fixpoint.step():
            if self.budget.steps <= limit:
                raise GaveUp("its analysis did not end within its share of the work")
        return before != [disjunct.state for disjunct in self.client_heads()]

    def restore(self, checkpoint: Checkpoint) -> None:
        self.fixpoint.restore(checkpoint.heaps)
        self.summaries, self.unstarted = checkpoint.summaries, []
        self.alarms, self.reached = checkpoint.alarms, checkpoint.reached
        for heap in checkpoint.heaps:
            heap.is_superseded = False
        for summary, exits, callers in checkpoint.details:
            summary.exits, summary.callers = exits, callers
