# compiled: sl
"""One call of a library at a time, from objects that were each folded alone.

`combine` puts such objects side by side, `run` follows the call to the states in which it returns, and
`extract` takes an object out of one of those again. After an alarm the other cases go on.
"""

from __future__ import annotations

from typing import Final, Protocol

from heapwright.analysis.fixpoint import Fixpoint
from heapwright.analysis.inductive import Check, NotInductive
from heapwright.analysis.open_checks import OpenChecks
from heapwright.analysis.reach import Reach
from heapwright.analysis.stops import Unbounded
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.garbage import targets
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.renaming import Renaming
from heapwright.engines.sl.rows import has_rows
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.strings import at_most
from heapwright.engines.sl.summaries import summary_of
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import (
    ELEMENTS_LIMIT,
    HEAP,
    LONGEST_INPUT,
    STATIC,
    Allocate,
    Assign,
    Calculate,
    Call,
    Command,
    Free,
    Intrinsic,
    Mark,
    Release,
)
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Function, Program
from heapwright.forms.types import NOTHING, Type
from heapwright.result import GaveUp, Position
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import (
    ELEMENT,
    FOREIGN,
    LITERAL,
    NO_END,
    PENDING_TEXT,
    WRITTEN,
    Block,
    Frame,
    Pointer,
    State,
    ghost_key,
)
from heapwright.semantics.symbolic import linear

#: In a cell, any string of the client's. Each read gives a block of its own, which may be any other such one.
ANY_TEXT: Final = FunctionAddress("a string", NOTHING)
_FAILED: Final = ghost_key(WRITTEN)  # In the ghost block, once an allocation has failed.
_ELSEWHERE: Final = Block(0, FOREIGN)
_MOST_BLOCKS: Final = 60
_MOST_CHECKS: Final = 3
_NULL_PAGE: Final = 4096


class Cutter(Protocol):
    def before_fold(self, analysis: LibraryAnalysis, state: State) -> None: ...

    def before_step(self, analysis: LibraryAnalysis, state: State, command: Command) -> None: ...

    def loaded(
        self, analysis: LibraryAnalysis, state: State, cell: Pointer, type: Type, token: FunctionAddress
    ) -> object: ...


class Exit:
    """A state in which the call has returned, and what the client holds there."""

    def __init__(self, state: State, values: list[object], has_failed: bool) -> None:
        self.state = state
        self.values = values
        self.has_failed = has_failed  #: an allocation


class Run:
    def __init__(self, open: OpenChecks) -> None:
        self.open = open
        self.exits: list[Exit] = []
        self.reached: set[Command] = set()
        self.alarms: set[Position] = set()  #: where they are, in whichever function
        self.obstacle = ""  #: why some exits may be missing
        self.is_spent = False  #: it has used up its steps


class LibraryAnalysis(Analysis):
    """`inner` functions have their checks counted as their callers'."""

    def __init__(
        self,
        program: Program,
        budget: Budget,
        precision: Precision,
        orientation: Orientation,
        inner: set[Function],
    ) -> None:
        super().__init__(program, budget, precision, orientation)
        self.most_blocks, precision.joins_objects = _MOST_BLOCKS, True
        self.unfolder.most_cells = [min(most, LONGEST_INPUT) for most in self.unfolder.most_cells]
        self.sizing: set[Command] = set()  #: the conversions from floating point that size an allocation
        self._inner = inner
        self._bodiless: set[Command] = set()  # the calls that have met a function with no body
        self._code = Reach(program)
        self._run_so_far = Run(OpenChecks(program, self._code))
        self._subject = program.initialiser
        #: May give a cell, or a pointer that is read from one, another form. See `clients/cuts.py`.
        self.cutter: Cutter | None = None
        self._text = Intrinsic(None, "text", [], "client")

    # Objects

    def combine(self, state: State, heap: SymbolicHeap) -> list[object]:
        """Adds the heap to the state, and gives what it holds."""
        part = heap.state(len(self.precision.counted))
        del part.blocks[self.ghost]
        renaming = Renaming(state, part, self.globals, [])
        return [renaming.value(value) for value in part.held]

    def extract(self, state: State, held: list[Pointer], globals: list[int]) -> State:
        """What these reach. Any other global stays behind, and only its address is kept."""
        part = state.copy()
        part.frames, part.held, part.scratch = [], tuple(held), None
        part.blocks = {self.ghost: Block(0, STATIC)}
        waiting = globals + [pointer.block for pointer in held]
        for number in waiting:
            if number not in part.blocks:
                block = state.blocks[number]
                is_other = number < self.globals and number not in globals and block.storage != LITERAL
                part.blocks[number] = _ELSEWHERE if is_other else block
                waiting += targets(part.blocks[number])
        for number in globals:
            self._forget_texts(part, number)
        return part

    def lay_out(self, state: State, number: int, element: Type) -> None:
        """Makes the whole block a row, if its elements call for one."""
        if self.precision.has_segments and self._needs_row(element) and not has_rows(state.blocks[number]):
            self._editor.lay_out(state, number, 0, NO_END, element)

    def fold(self, state: State) -> None:
        for number, block in list(state.blocks.items()):
            is_node = block.storage == HEAP and (block.type is None or block.type.reaches_itself())
            if is_node or block.storage == ELEMENT:
                self._forget_texts(state, number)
        if self.cutter is not None:
            self.cutter.before_fold(self, state)
        if len(state.blocks) > 1:
            self.collect(state)
        super().fold(state)

    def _forget_texts(self, state: State, number: int) -> None:
        for key, value in list(state.blocks[number].cells.items()):
            if key >= 0 and isinstance(value, Pointer) and state.blocks[value.block].fill == PENDING_TEXT:
                position, size = linear(value.distance()), linear(state.blocks[value.block].size)
                if at_most(state, linear(0), position) and at_most(state, position.shifted(1), size):
                    state.writable(number).cells[key] = ANY_TEXT

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        value = super().load(state, pointer, offset, type)
        if self.cutter is not None and isinstance(value, FunctionAddress) and value.type is NOTHING:
            return self.cutter.loaded(self, state, pointer.moved(offset), type, value)
        return value

    def loaded(self, state: State, value: object) -> object:
        if value is ANY_TEXT:
            return self.new_text(state, self._text, "", LONGEST_INPUT - 1)
        return super().loaded(state, value)

    def may_coincide(self, state: State, one: Pointer, other: Pointer) -> bool:
        return super().may_coincide(state, one, other) or self.cutter is not None

    # One call

    def run(self, start: State, subject: Function) -> Run:
        """Its exits and alarms are those of the separate pass."""
        self._subject, self._starts = subject, [start]
        self.fixpoint, self.summaries, self.unstarted, self.is_checking = Fixpoint(self), {}, [], False
        self._run_so_far = Run(OpenChecks(self.program, self._code))
        try:
            for _ in range(_MOST_CHECKS):
                if self._is_inductive():
                    return self._run_so_far
            raise NotInductive
        except OutOfTime:
            raise
        except GaveUp as stop:
            run = self._run_so_far
            run.is_spent = isinstance(stop, OutOfSteps)
            run.obstacle = (
                "its analysis did not end within its share of the work" if run.is_spent else stop.cause
            )
            run.open.all_after(subject, 0, run.obstacle)
            return run

    def _is_inductive(self) -> bool:
        invariant = self.fixpoint.solve()
        if invariant.disjuncts:
            self._run_so_far = Run(OpenChecks(self.program, self._code))
            self.begin_check()
            try:
                Check(self, invariant).run()
            except NotInductive:
                self.revisit_all()
                return False
        return True

    def step(self, state: State) -> bool:
        frame = state.frames[-1]
        command = frame.flow.code[frame.index]
        self._run_so_far.reached.add(command)
        if self.cutter is not None and not isinstance(command, (Assign, Mark, Release)):
            self.cutter.before_step(self, state, command)
        return super().step(state)

    def call(self, state: State, command: Call) -> bool:
        callee = self.callee(state, command)
        if _is_client(callee) and not callee.code:
            self._hand_back(state, [self.evaluate(state, argument) for argument in command.arguments])
            return False
        if not callee.code:
            self._bodiless.add(command)
        if _is_client(callee) and not any(isinstance(each, (Call, Free)) for each in callee.code):
            for argument in command.arguments if len(state.frames) > 1 else []:
                self._require_live(state, self.evaluate(state, argument), "{} hands a callback")
        return super().call(state, command)

    def _require_live(self, state: State, value: object, what: str) -> None:
        if isinstance(value, Pointer):
            self.expose(state, value.block)
            block = state.blocks[value.block]
            if not isinstance(block, PredicateInstance) and not block.alive:
                raise Fault(
                    "invalid-deref", f"{what} a pointer to memory whose lifetime has ended", value.block
                )

    def _hand_back(self, state: State, values: list[object]) -> None:
        for value in [*values, *state.held]:
            if isinstance(value, Pointer):
                self.expose(state, value.block)
        state.frames, state.held = [], (*state.held, *values)
        self.collect(state)
        self._run_so_far.exits.append(
            Exit(state, list(state.held), _FAILED in state.blocks[self.ghost].cells)
        )

    # Allocations

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        if command.storage == HEAP and (len(state.frames) > 1 or not _is_client(frame.flow.function)):
            size = self.as_number(state, self.evaluate(state, command.size), self.size_type)
            if self.compare_numbers(state, ">", size, ELEMENTS_LIMIT):
                if not command.may_fail:
                    raise Infeasible
                state.writable(self.ghost).cells[_FAILED] = 1
                return 0
        return super().allocate(state, frame, command)

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        fails = super().allocation_fails(state, command)
        self.pending[-1].writable(self.ghost).cells[_FAILED] = 1
        return fails

    def unmodelled(self, state: State, command: Command, type: Type) -> object:
        if command in self.sizing and isinstance(command, Calculate):
            return self.symbol(state, type.lowest, min(type.highest, ELEMENTS_LIMIT), False)
        return super().unmodelled(state, command, type)

    # Alarms

    def collect(self, state: State) -> None:
        try:
            super().collect(state)
        except Fault:
            frame = self._blamed(state)
            command = self._subject.code[-1] if frame is None else frame.flow.code[frame.index]
            self._run_so_far.open.leak(self._subject, command, True)

    def _blamed(self, state: State) -> Frame | None:
        """The first that does not just pass its checks on to the next."""
        frames = [frame for frame in state.frames if not _is_client(frame.flow.function)]
        for depth, frame in enumerate(frames):
            if depth + 1 == len(frames) or frames[depth + 1].flow.function not in self._inner:
                return None if frame.flow.function.is_model else frame
        return None

    def fail(self, state: State, cause: Exception) -> None:
        if isinstance(cause, (OutOfTime, OutOfSteps)) or (self.heights and isinstance(cause, Unbounded)):
            raise cause
        run, frame = self._run_so_far, self._blamed(state)
        run.alarms.add(self.position(state))
        reason = cause.cause if isinstance(cause, GaveUp) else f"a possible {_id(cause)} was not ruled out"
        if frame is None:
            run.obstacle = run.obstacle or reason
            run.open.all_after(self._subject, 0, reason)
            return
        function, command = frame.flow.function, frame.flow.code[frame.index]
        if isinstance(cause, Fault):
            run.open.alarm(function, command, _cause(cause), cause.message)
        else:
            last = state.frames[-1]
            is_absent = last.flow.code[last.index] in self._bodiless
            run.open.unmodelled(function, command, reason, "no-body" if is_absent else "unmodelled")
        if (
            not isinstance(cause, Fault)
            or _cause(cause) == "uninitialised"
            or state.frames[-1].flow.function.is_model
        ):
            run.obstacle = run.obstacle or (
                "" if isinstance(cause, Fault) else f"{command.position}: {reason}"
            )
            reason = f"the analysis stopped at {command.position}"
            for each in [each for each in state.frames if not _is_client(each.flow.function)]:
                run.open.all_after(each.flow.function, each.index, reason)
            if summary_of(state) is not None:
                run.open.all_after(self._subject, 0, reason)


def _is_client(function: Function) -> bool:
    return not function.position.file


def _id(cause: Exception) -> str:
    return cause.id if isinstance(cause, Fault) else "fault"


def _cause(fault: Fault) -> str:
    """An invalid pointer may also be one that the analysis has forgotten, so a real run may go on."""
    if fault.id not in ("invalid-deref", "invalid-free"):
        return fault.id
    words = {"null": "null", "invalid pointer": "uninitialised", "outside": "bounds"}
    return next(
        (cause for word, cause in words.items() if word in fault.message),
        "dangling" if fault.block >= 0 else fault.id,
    )
