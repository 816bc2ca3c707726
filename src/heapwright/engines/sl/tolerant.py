# compiled: sl
"""The analysis that goes on after an alarm, so that each check gets a verdict of its own.

A check is proved if no run has its first fault there. What happens after an alarm depends on its kind:

- Where every run of the case faults, as through NULL, the case ends. The others were split off before.
- Where an access cannot be judged, its block is blurred (`blurring.py`) and the run goes on.
- Where the run cannot be followed at all, the rest of its function is left open. The analysis is repeated,
  and each call of that function then also returns at once, with all that it can reach blurred.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.open_checks import OpenChecks
from heapwright.analysis.reach import Reach
from heapwright.analysis.stops import Unbounded
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.blurring import Region, blur
from heapwright.engines.sl.locality import Caller
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.renaming import BLURRED
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.summaries import summary_of
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import (
    Access,
    Allocate,
    Bulk,
    Call,
    Command,
    Fail,
    Free,
    Intrinsic,
    Release,
    Store,
)
from heapwright.forms.expressions import Expression, FunctionAddress, Global, Register
from heapwright.forms.program import Function, Mentions, Program
from heapwright.forms.types import BOOL, BYTE, INTEGER, POINTER, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.intrinsics import JUMP, JUMPS
from heapwright.semantics.memory import FOREIGN, OPAQUE, UNWRITTEN, Frame, Pointer, State, key_of, key_size
from heapwright.semantics.symbolic import beyond

#: The primitives of the C library that change nothing, and those that only write numbers.
_READING: Final = ("length", "terminated", "readable", "writable", "overlap")
_WRITING: Final = ("havoc", "string")
_TAKING_NUMBERS: Final = ("vague", "vague_bytes")
_NULL_PAGE: Final = 4096
_MOST_BLOCKS: Final = 60


class Exclusions:
    """What earlier passes have found to be beyond the analysis."""

    def __init__(self) -> None:
        #: Functions, and calls of the C library, in which some run cannot be followed.
        self.unfinished: set[Function | Command] = set()
        self.skipped: dict[Function, str] = {}  #: never entered, with the reason
        self.blurred: set[Command] = set()  #: allocations whose blocks are never followed


class _Escape(Exception):
    """The command has to start again, once the region is blurred."""

    def __init__(self, region: Region) -> None:
        super().__init__()
        self.region = region


class _Untracked(Exception):
    """The command goes through a number, and so touches no block that is followed."""


class TolerantAnalysis(Analysis):
    def __init__(
        self,
        program: Program,
        budget: Budget,
        precision: Precision,
        orientation: Orientation,
        reach: Reach,
        exclusions: Exclusions,
    ) -> None:
        super().__init__(program, budget, precision, orientation)
        self.most_blocks = _MOST_BLOCKS
        self.open = OpenChecks(program, reach)
        self.unfinished: set[Function | Command] = set()  #: those that the exclusions still lack
        self.overgrown: State | None = None
        self._code, self._exclusions = reach, exclusions
        self._has_blurred_heap = False
        self._has_unmarked_cells = False  # some pointer to blurred memory is in a cell that is not kept
        self._has_integer_addresses = reach.keeps_address_in_integer()
        self._cause = ""  # of the last fault in an access

    # Alarms

    def fail(self, state: State, cause: Exception) -> None:
        if isinstance(cause, (OutOfTime, OutOfSteps)):
            raise cause
        if isinstance(cause, Unbounded):
            self.overgrown = state
            raise cause
        self._note(state, cause)
        if not self._is_certain(state, cause):
            self._give_up(state, cause)

    def _is_certain(self, state: State, cause: Exception) -> bool:
        """A model may ask for more than the library's function does, so a real run might get past it."""
        if not isinstance(cause, Fault) or not state.frames or state.frames[-1].flow.function.is_model:
            return False
        is_foreign = cause.block in state.blocks and state.blocks[cause.block].storage == FOREIGN
        return not is_foreign and isinstance(_command(state.frames[-1]), (Access, Free, Bulk, Fail, Call))

    def _note(self, state: State, cause: Exception) -> None:
        frame = _users_frame(state)
        if frame is None:
            self._blame_callers(state)
            return
        function, command = frame.flow.function, _command(frame)
        if isinstance(cause, Fault):
            self.open.alarm(function, command, self._cause or cause.id, cause.message)
        elif isinstance(cause, _Untracked):
            self.open.untracked(function, command)
        else:
            self.open.unmodelled(function, command, str(cause))
        self._cause = ""

    def _blame_callers(self, state: State) -> None:
        """The summary of a model serves calls from anywhere, and does not know them."""
        summary = summary_of(state)
        if summary is not None and summary.function.is_model:
            self.open.everything(f"a nested call of `{summary.function.name}` was not proved")

    def _give_up(self, state: State, cause: Exception) -> None:
        frame, summary = _users_frame(state), summary_of(state)
        culprit: Function | Command
        if frame is None:
            culprit = self.program.initialiser if summary is None else summary.function
            self.open.all_after(culprit, 0, str(cause))
        elif frame is state.frames[-1]:
            culprit = frame.flow.function
            self.open.all_after(culprit, frame.index, str(cause))
        else:
            culprit = _command(frame)
        is_entry = isinstance(culprit, Function) and culprit.name == self.program.entry
        if culprit not in self._exclusions.unfinished and (
            not is_entry or self.program.entry in self.recursive
        ):
            self.unfinished.add(culprit)

    # Commands

    def step(self, state: State) -> bool:
        frame = state.frames[-1]
        command = _command(frame)
        if self._has_blurred_heap:
            self._watch_registers(state, frame, frame.flow.used[frame.index])
            self._watch_variables(state, command.registers if isinstance(command, Release) else [])
        while True:
            try:
                self._cause = ""
                return self._step(state, command)
            except _Escape as escape:
                self._blur(state, escape.region)

    def _step(self, state: State, command: Command) -> bool:
        if not isinstance(command, (Access, Free, Bulk, Intrinsic)):
            return super().step(state)
        try:
            return super().step(state)
        except (OutOfTime, OutOfSteps):
            raise
        except (Fault, GaveUp, _Untracked) as cause:
            if self._is_certain(state, cause):
                raise
            if isinstance(command, Intrinsic) and command.operation not in _READING + _WRITING:
                if isinstance(cause, _Untracked):
                    self._note(state, cause)
                    raise GaveUp("the C library is given memory that is not followed") from None
                raise
            self._note(state, cause)
        self._pass_over(state, command)
        return True

    def _pass_over(self, state: State, command: Command) -> None:
        """Whatever it may write to, and whatever it may store there, is blurred."""
        if command.target is None or not isinstance(command, (Access, Intrinsic)):
            is_harmless = isinstance(command, Intrinsic) and command.operation in _READING
            values = [] if is_harmless else [self.evaluate(state, part) for part in command.reads()]
            self._blur(state, self._region(state, values))
            if self._has_blurred_heap and not is_harmless and self._may_overwrite_address(command):
                self._may_leak(state)
        elif isinstance(command, Access):
            address = self.evaluate(state, command.address)
            if command.type.size >= self.size_type.size or _may_hold_address(state, address):
                self._blur(state, self._region(state, [address]))
        self._return_anything(state, command)

    def _may_overwrite_address(self, command: Command) -> bool:
        return not isinstance(command, Store) or self._holds_addresses(command.type)

    def _return_anything(self, state: State, command: Command) -> None:
        """It may even be what a signed overflow yields, or any byte that was stored in a `_Bool`."""
        result: object = None
        if command.target is not None:
            type = BYTE if isinstance(command, Access) and command.type is BOOL else command.target.type
            low, high = beyond(type.size) if type.signed and type.size >= 4 else (type.lowest, type.highest)
            result = self.symbol(state, low, high, type.signed)
        self.resume(state, result)

    def checked(self, state: State, address: object, offset: int, size: object, verb: str) -> Pointer:
        self._require_tracked(state, address)
        is_alive = isinstance(address, Pointer) and self.cell(state, address.block).alive
        self._cause = "bounds" if is_alive else "dangling" if isinstance(address, Pointer) else "null"
        pointer = super().checked(state, address, offset, size, verb)
        self._cause = ""
        return pointer

    def heap_block(self, state: State, address: object) -> int:
        self._require_tracked(state, address)
        return super().heap_block(state, address)

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        if command.operation not in _TAKING_NUMBERS:
            for argument, value in zip(command.arguments, values, strict=True):
                if argument.type.kind == POINTER:
                    self._require_tracked(state, value)
        return super().intrinsic(state, command, values)

    def _require_tracked(self, state: State, address: object) -> None:
        if self._is_wild(state, address):
            raise _Untracked

    def _is_wild(self, state: State, value: object) -> bool:
        number = self.known(state, value)
        return isinstance(value, (int, Linear)) and (number is None or not 0 <= number < _NULL_PAGE)

    # Blurring

    def _region(self, state: State, values: list[object], mentions: Mentions | None = None) -> Region:
        region = Region(self, self._code, state).add(values, mentions)
        frame = _users_frame(state)
        if region.functions:
            place = "in the library" if frame is None else f"at {_command(frame).position}"
            self.open.all_in(region.functions, f"its address escapes {place}")
        return region

    def _blur(self, state: State, region: Region) -> None:
        frame = _users_frame(state)
        if frame is None and region.is_new():
            self._blame_callers(state)
        elif frame is not None and region.is_new():
            self.open.blurred(_command(frame))
        if region.has_heap:
            self._has_blurred_heap = True
            self._may_leak(state)
        self.budget.spend(2 + len(state.blocks))
        blur(self, state, region.blocks)

    def _escape(self, state: State, values: list[object]) -> None:
        region = self._region(state, values)
        if region.is_new():
            raise _Escape(region)

    def evaluate(self, state: State, expression: Expression) -> object:
        value = super().evaluate(state, expression)
        if isinstance(expression, Global) and state.blocks[expression.index].storage == BLURRED:
            return self.unknown(state, (BLURRED, expression.index), self.size_type)
        return value

    def as_number(self, state: State, value: object, type: Type) -> object:
        if isinstance(value, (Pointer, FunctionAddress)):
            self._escape(state, [value])
        return super().as_number(state, value, type)

    def operate(self, state: State, operator: str, left: object, right: object, type: Type) -> object:
        """A pointer that cannot be represented is no fault yet, so the run must go on."""
        try:
            return super().operate(state, operator, left, right, type)
        except Fault:
            self._escape(state, [left, right])
            raise GaveUp("this arithmetic on a pointer is not modelled") from None

    def blur(self, state: State, pointer: Pointer, size: object) -> None:
        if self.reaches_addresses(state, pointer, size):
            self._escape(state, list(state.blocks[pointer.block].cells.values()))
        self._watch_cells(state, pointer.block)
        self._has_unmarked_cells = self._has_unmarked_cells or self._is_marked(state, pointer.block)
        super().blur(state, pointer, size)

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        if command not in self._exclusions.blurred:
            return super().allocate(state, frame, command)
        self._has_blurred_heap = True
        self._may_leak(state)
        self.open.blurred(command, "no predicate fits the structure that is allocated")
        self.open_to_reuse(state)
        return self.symbol(state, int(not command.may_fail), self.size_type.highest, False)

    # Calls

    def call(self, state: State, command: Call) -> bool:
        address = self.evaluate(state, command.callee)
        if self._is_wild(state, address):
            self._note(state, _Untracked())
            self._skip(state, command, self._code.outside(), "a call through a pointer is not followed")
            return True
        function, exclusions = self.callee(state, command), self._exclusions
        if not function.is_model:
            self.collect(state)
        elif any(isinstance(each, Intrinsic) and each.operation in JUMPS for each in function.code):
            raise GaveUp(JUMP)  # It may return again, so its caller cannot go on as after another call.
        if not function.code or function in exclusions.skipped:
            reason = exclusions.skipped.get(function) or f"`{function.name}` has no body"
            frame = _users_frame(state)
            if frame is not None and not function.code:
                self.open.unmodelled(frame.flow.function, _command(frame), reason, "no-body")
            self._skip(state, command, self._code.of([function.name]), reason)
            return True
        if function in exclusions.unfinished or command in exclusions.unfinished:
            other = state.copy()
            reason = f"`{function.name}` is not followed" if function.is_model else ""
            self._skip(other, command, self._code.of([function.name]), reason)
            other.forks, other.has_arrived = other.forks + 1, True
            self.pending.append(other)
        return super().call(state, command)

    def _skip(self, state: State, command: Call, mentions: Mentions, reason: str) -> None:
        """The call returns, and has done anything to all that it can reach.

        With a `reason`, all that it may run is left open. Otherwise the runs that enter it see to that.
        """
        self.open.all_in(mentions.functions if reason else frozenset(), reason)
        if mentions.is_outside:
            self.open.has_run_outside = self.open.has_left_out = True
        self._has_blurred_heap = True
        arguments = [self.evaluate(state, argument) for argument in command.arguments]
        for argument, value in zip(command.arguments, arguments, strict=True):
            if argument.type.kind == POINTER and self._is_wild(state, value):
                self.open.trusts_numbers = True
        self._blur(state, self._region(state, arguments, mentions))
        if command.target is not None and command.target.type.kind == POINTER:
            self.open.blurred(command)
        self.open_to_reuse(state)
        self._return_anything(state, command)

    def resumed(self, caller: Caller, exit: SymbolicHeap) -> list[State]:
        """What the callee has blurred of its footprint, the caller must blur too."""
        states = super().resumed(caller, exit)
        for state in states.copy():
            gone = [Pointer(number, 0) for number, block in state.blocks.items() if block.storage == BLURRED]
            try:
                if gone:
                    self._blur(state, self._region(state, [*gone]))
            except GaveUp as stop:
                self.fail(state, stop)
                states.remove(state)
        return states

    # Leaks are looked for at each call and return, so that they are laid at the right function.

    def collect(self, state: State) -> None:
        try:
            super().collect(state)
        except Fault:
            self._may_leak(state, True)

    def check_leaks(self, state: State) -> None:
        self.collect(state)

    def _may_leak(self, state: State, is_seen: bool = False) -> None:
        frame = _users_frame(state)
        if frame is not None and self.checks.leaks:
            self.open.leak(frame.flow.function, _command(frame), is_seen)
        elif is_seen:
            self.open.everything("a block may be lost")
        elif self.checks.leaks:
            self._blame_callers(state)

    def leave(self, state: State, result: object) -> bool:
        frame = state.frames[-1]
        if self.checks.leaks and not frame.flow.function.is_model:
            self._watch_variables(state, frame.flow.function.registers)
            state.held += (result,)
            self.pop_frame(state)
            state.frames.append(Frame(frame.flow, frame.index, [None] * len(frame.registers)))
            self.collect(state)
            state.held = state.held[:-1]
        return super().leave(state, result)

    # A function that handles a pointer to blurred memory may lose the last one. In a cell, it is `OPAQUE`.

    def _holds_addresses(self, type: Type) -> bool:
        """Wide integers count only in the few programs that put an address into one."""
        is_wide = type.kind == INTEGER and type.size >= self.size_type.size
        return type.kind == POINTER or (is_wide and self._has_integer_addresses)

    def _watch_registers(self, state: State, frame: Frame, mask: int) -> None:
        for register in frame.flow.function.registers:
            if mask >> register.index & 1 and self._holds_addresses(register.type) and not register.in_memory:
                value = frame.registers[register.index]
                if value is None or self._is_wild(state, value):
                    self._may_leak(state)

    def _watch_variables(self, state: State, ending: list[Register]) -> None:
        values = [state.frames[-1].registers[register.index] for register in ending if register.in_memory]
        if self._has_blurred_heap and any(self._is_wild(state, value) for value in values):
            self._may_leak(state)

    def _watch_cells(self, state: State, number: int) -> None:
        is_unknown = self._has_unmarked_cells and state.blocks[number].fill == UNWRITTEN
        if (self._has_blurred_heap and is_unknown) or self._is_marked(state, number):
            self._may_leak(state)

    def _is_marked(self, state: State, number: int) -> bool:
        cells = state.blocks[number].cells
        if not self._has_blurred_heap:
            return False
        wide = [v for k, v in cells.items() if k >= 0 and key_size(k) >= self.size_type.size]
        is_in_integer = self._has_integer_addresses and any(self._is_wild(state, value) for value in wide)
        return is_in_integer or any(value is OPAQUE for value in cells.values())

    def _is_punned(self, state: State, pointer: Pointer, offset: int, type: Type) -> bool:
        """Whether the access takes a marked pointer for something else."""
        if type.kind == POINTER or not self._is_marked(state, pointer.block):
            return False
        block, position = state.blocks[pointer.block], self.known(state, pointer.distance())
        keys = list(block.cells) if position is None else block.overlapping(position + offset, type.size)
        return any(block.cells[key] is OPAQUE and key_size(key) == self.size_type.size for key in keys)

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        super().enter(state, function, arguments)
        if self._has_blurred_heap and arguments:
            mask = sum([1 << parameter.index for parameter in function.parameters])
            self._watch_registers(state, state.frames[-1], mask)

    def resume(self, state: State, result: object) -> None:
        frame = state.frames[-1]
        command = _command(frame)
        is_pointer = command.target is not None and self._holds_addresses(command.target.type)
        if self._has_blurred_heap and is_pointer and self._is_wild(state, result):
            self._may_leak(state)
        super().resume(state, result)

    def load(self, state: State, pointer: Pointer, offset: int, type: Type) -> object:
        if self._is_punned(state, pointer, offset, type):
            self._has_integer_addresses = self._has_unmarked_cells = True
        value = super().load(state, pointer, offset, type)
        position = self.known(state, pointer.distance())
        if type.kind == POINTER and position is not None and self._is_wild(state, value):
            key = key_of(position + offset, type)
            if key in state.blocks[pointer.block].cells:
                state.writable(pointer.block).put(key, OPAQUE)
        return value

    def store(self, state: State, pointer: Pointer, offset: int, type: Type, value: object) -> None:
        if self._holds_addresses(type) or self._is_punned(state, pointer, offset, type):
            self._watch_cells(state, pointer.block)
        super().store(state, pointer, offset, type, value)
        command, position = _command(state.frames[-1]), self.known(state, pointer.distance())
        is_wild = isinstance(command, Store) and self._holds_addresses(type) and self._is_wild(state, value)
        if is_wild and position is not None and type.kind == POINTER:
            self.write(state, pointer.block, key_of(position + offset, type), OPAQUE)
        elif is_wild:
            self._has_unmarked_cells = True

    def free(self, state: State, number: int) -> None:
        self._watch_cells(state, number)
        super().free(state, number)

    def fill(self, state: State, target: Pointer, byte: object, size: object) -> None:
        self._watch_cells(state, target.block)
        super().fill(state, target, byte, size)

    def copy(self, state: State, target: Pointer, source: Pointer, size: object) -> None:
        self._watch_cells(state, target.block)
        if self._is_marked(state, source.block) and self.copies_vaguely(state, target, source, size):
            self._has_unmarked_cells = True
        super().copy(state, target, source, size)


def _command(frame: Frame) -> Command:
    return frame.flow.code[frame.index]


def _may_hold_address(state: State, address: object) -> bool:
    """Whether a narrow read there may give a piece of an address, which can be put together again."""
    if not isinstance(address, Pointer):
        return False
    block = state.blocks[address.block]
    values = block.cells.values()
    return block.storage == FOREIGN or any(isinstance(each, (Pointer, FunctionAddress)) for each in values)


def _users_frame(state: State) -> Frame | None:
    for frame in reversed(state.frames):
        if not frame.flow.function.is_model:
            return frame
    return None
