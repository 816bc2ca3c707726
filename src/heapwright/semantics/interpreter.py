# compiled: heap
"""Runs commands on a state. Every engine that works on cells shares this one meaning of them.

A command makes all its case splits before its first lasting change, so that a copy of the state
which is made at a split can run the same command again.
"""

from __future__ import annotations

from typing import Final, Protocol

from heapwright.budget import Budget
from heapwright.forms.commands import (
    ALLOCA,
    HEAP,
    STACK,
    STATIC,
    Allocate,
    Assign,
    Branch,
    Bulk,
    Calculate,
    Call,
    Command,
    Fail,
    Free,
    Input,
    Intrinsic,
    Load,
    Mark,
    Release,
    Return,
    Stop,
    Store,
    Unmodelled,
)
from heapwright.forms.expressions import COMPARISONS, Choice, FunctionAddress, Register
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BOOL, VOID, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp, Position
from heapwright.semantics.access import Fault
from heapwright.semantics.intrinsics import Intrinsics
from heapwright.semantics.memory import LITERAL, Block, Frame, Pointer, State, cell_key

DEEPEST_STACK: Final = 5000


class Monitor(Protocol):
    """Gives annotations their meaning."""

    def start(self, machine: Interpreter) -> State: ...

    def performs(self, machine: Interpreter, state: State, command: Command) -> bool:
        """Called before each command. True if it has run the command itself."""

    def ends_runs(self, state: State) -> bool:
        """Whether it is a fault if this run never ends."""


class Interpreter(Intrinsics):
    def __init__(self, program: Program, budget: Budget) -> None:
        super().__init__(program, budget)
        self.checks = program.checks
        self.globals = len(program.globals)
        self.monitor: Monitor | None = None
        self._flows: dict[Function, Flow] = {}
        self.cut: Position | None = None  #: where the first run was that `abort` or an assumption cut off

    # What a subclass decides

    def input(self, state: State, command: Input, target: Register) -> object:
        raise NotImplementedError

    def choose(self, state: State, command: Branch, choice: Choice) -> bool:
        raise NotImplementedError

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        raise NotImplementedError

    def loaded(self, state: State, value: object) -> object:
        """What goes into a register when `value` was read from memory."""
        return value

    def lost_block(self, state: State) -> int:
        """A live heap block that no root reaches, or -1."""
        garbage = state.garbage(self.globals)
        return garbage[0] if garbage else -1

    def finish(self, state: State, result: object) -> None:
        """The last frame has returned."""
        self.stop(state)
        self.complete(state)

    def complete(self, state: State) -> None:
        """The run has come to a proper end."""

    def test(self, state: State, command: Branch) -> bool:
        return self.holds(state, command.condition)

    def operand(self, state: State, value: object) -> int | None:
        """For floating point: the number, if it is known."""
        return self.known(state, value)

    # Runs

    def flow(self, function: Function) -> Flow:
        flow = self._flows.get(function)
        if flow is None:
            flow = self._flows[function] = Flow(function)
        return flow

    def start(self) -> State:
        return self.boot() if self.monitor is None else self.monitor.start(self)

    def boot(self, function: Function | None = None) -> State:
        """The state in which a run of `function`, or of the program's entry, begins.

        The initialiser stands on top of it, and returns to its first command.
        """
        state = State()
        for variable in self.program.globals:
            block = Block(variable.content.size, STATIC if variable.text is None else LITERAL)
            block.fill = 0
            for offset, byte in enumerate(variable.text or b""):
                block.put(cell_key(offset, 1, True), byte - 256 if byte > 127 else byte)
            state.add(block)
        entry = function or self.program.functions[self.program.entry]
        self.enter(state, entry, [])
        if not isinstance(self.program.initialiser.code[0], Return):
            self.enter(state, self.program.initialiser, [])
        return state

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        registers: list[object] = [None] * len(function.registers)
        for index in range(min(len(function.parameters), len(arguments))):
            registers[function.parameters[index].index] = arguments[index]
        state.frames.append(Frame(self.flow(function), 0, registers))

    def advance(self, state: State) -> bool:
        """Runs up to the next join of control flow, or into a function. Gives False if the run has ended."""
        if state.has_arrived:
            state.has_arrived = False
            if state.frames[-1].flow.is_join[state.frames[-1].index]:
                return True
        steps = 1
        while self.step(state):
            state.scratch = None
            frame = state.frames[-1]
            if frame.flow.is_join[frame.index] or frame.index == 0:
                self.budget.spend(steps)
                return True
            steps += 1
        self.budget.spend(steps)
        return False

    def step(self, state: State) -> bool:
        """Runs one command. Gives False if the run has ended, and raises `Fault` or `GaveUp`."""
        frame = state.frames[-1]
        command = frame.flow.code[frame.index]
        if self.monitor is not None and self.monitor.performs(self, state, command):
            return True
        value: object = None
        if isinstance(command, Load):
            address = self.evaluate(state, command.address)
            pointer = self.checked(state, address, command.offset, command.type.size, "reads")
            value = self.loaded(state, self.load(state, pointer, command.offset, command.type))
        elif isinstance(command, Branch):
            condition = command.condition
            taken = (
                self.choose(state, command, condition)
                if isinstance(condition, Choice)
                else self.test(state, command)
            )
            frame.index = command.next if taken else command.otherwise
            return True
        elif isinstance(command, Store):
            stored, address = self.evaluate(state, command.value), self.evaluate(state, command.address)
            pointer = self.checked(state, address, command.offset, command.type.size, "writes")
            self.store(state, pointer, command.offset, command.type, stored)
        elif isinstance(command, Assign):
            value = self.evaluate(state, command.value)
        elif isinstance(command, Call):
            return self.call(state, command)
        elif isinstance(command, Return):
            return self.leave(state, None if command.value is None else self.evaluate(state, command.value))
        elif isinstance(command, Stop):
            self._end(state, command)
            return False
        elif not isinstance(command, Mark):
            value = self._other(state, frame, command)
        if command.target is not None:
            frame.registers[command.target.index] = value
        frame.index = command.next
        return True

    def _end(self, state: State, command: Stop) -> None:
        if command.how != "assume":
            self.stop(state)
        if command.how == "exit":
            self.complete(state)
        elif command.how == "abort" or not state.frames[-1].flow.function.is_model:
            self.cut = self.cut or where(state)

    def _other(self, state: State, frame: Frame, command: Command) -> object:
        if isinstance(command, Release):
            for register in command.registers:
                self._release(state, frame, register)
        elif isinstance(command, Allocate):
            return self.allocate(state, frame, command)
        elif isinstance(command, Free):
            address = self.evaluate(state, command.pointer)
            if self.compare(state, "!=", address, 0):
                self.free(state, self.heap_block(state, address))
        elif isinstance(command, Calculate) and command.target is not None:
            return self._calculate(state, command, command.target.type)
        elif isinstance(command, Intrinsic):
            return self.intrinsic(state, command, [self.evaluate(state, part) for part in command.arguments])
        elif isinstance(command, Input) and command.target is not None:
            if not command.source:
                return self.unmodelled(state, command, command.target.type)
            return self.input(state, command, command.target)
        elif isinstance(command, Bulk):
            return self._bulk(state, command, [self.evaluate(state, part) for part in command.arguments])
        elif isinstance(command, Fail):
            raise Fault(command.id, command.message)
        else:
            assert isinstance(command, Unmodelled)
            raise GaveUp(command.reason, where(state))
        return None

    def _calculate(self, state: State, command: Calculate, type: Type) -> object:
        operands: list[tuple[int, Type]] = []
        for argument in command.arguments:
            number = self.operand(state, self.as_number(state, self.evaluate(state, argument), argument.type))
            if number is not None:
                operands.append((number, argument.type))
        result: int | None = None
        if len(operands) == len(command.arguments):
            from heapwright.forms.floats import calculate

            result = calculate(command.operation, operands, type, self.program.pointer_size == 4)
        is_test = command.operation in COMPARISONS or command.operation == "signbit"
        return (
            self.unmodelled(state, command, BOOL if is_test else type)
            if result is None
            else self.computed(result)
        )

    def unmodelled(self, state: State, command: Command, type: Type) -> object:
        return self.unknown(state, None, type)

    def computed(self, number: int) -> object:
        return number

    def _release(self, state: State, frame: Frame, register: Register) -> None:
        held = frame.registers[register.index]
        if register.in_memory and isinstance(held, Pointer):
            self.free(state, held.block)
        frame.registers[register.index] = None

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        size = self.as_number(state, self.evaluate(state, command.size), self.size_type)
        if self.compare_numbers(state, ">", size, self.offset_type.highest):
            if command.may_fail:
                return 0
            self.cut = self.cut or where(state)
            raise Infeasible  # It cannot fail, and it cannot fit in the address space.
        if command.may_fail and self.allocation_fails(state, command):
            return 0
        block = Block(
            size if isinstance(size, Linear) and size.terms else self.pin(state, size),
            command.storage,
            command,
        )
        if command.zeroed:
            block.fill = 0
        if command.storage == STACK and command.target is not None:
            self._release(state, frame, command.target)
        number = state.add(block)
        if command.storage == ALLOCA:
            frame.allocas += (number,)
        return Pointer(number, 0)

    def _bulk(self, state: State, command: Bulk, values: list[object]) -> object:
        operation = command.operation
        if operation == "extent":
            return state.blocks[self.heap_block(state, values[0])].size
        size = values[2]
        size = self.as_number(state, size, self.size_type)
        if self.compare_numbers(state, "==", size, 0):
            for address in values[: 1 if operation == "fill" else 2] if command.is_call else []:
                if self.compare(state, "==", address, 0):
                    self.null_range(state)
            return None
        if operation == "fill":
            self.fill(state, self.checked(state, values[0], 0, size, "writes"), values[1], size)
            return None
        source = self.checked(state, values[1], 0, size, "reads")
        target = self.checked(state, values[0], 0, size, "writes")
        if operation == "copy" and self.overlaps(state, target, source, size):
            raise Fault("invalid-deref", "{} copies between ranges that overlap", source.block)
        self.copy(state, target, source, size)
        return None

    def null_range(self, state: State) -> None:
        raise Fault("invalid-deref", "{} is given a null pointer, which not even a size of 0 allows")

    def callee(self, state: State, command: Call) -> Function:
        address = self.evaluate(state, command.callee)
        if not isinstance(address, FunctionAddress):
            what = "a pointer to data" if isinstance(address, Pointer) else self.describe_address(address)
            raise Fault("invalid-deref", f"{{}} calls {what}")
        return self.program.functions[address.name]

    def arguments(self, state: State, command: Call, function: Function) -> list[object]:
        """Converted, since a call without a prototype or through a cast pointer may not have done so."""
        if len(command.arguments) < len(function.parameters):
            raise GaveUp(f"`{function.name}` is called with too few arguments", where(state))
        values = [self.evaluate(state, argument) for argument in command.arguments]
        for index, parameter in enumerate(function.parameters):
            given, wanted = command.arguments[index].type, parameter.type
            _require_same_kind(given, wanted, state)
            if given.lowest != wanted.lowest or given.highest != wanted.highest:
                values[index] = self.convert(state, values[index], wanted)
        return values

    def call(self, state: State, command: Call) -> bool:
        function = self.callee(state, command)
        if not function.code:
            reason = f"`{function.name}` has no body; pass the file that defines it, or give it a contract"
            raise GaveUp(reason, where(state))
        if len(state.frames) >= DEEPEST_STACK:
            raise GaveUp(f"calls nest deeper than {DEEPEST_STACK}", where(state))
        self.enter(state, function, self.arguments(state, command, function))
        return True

    def leave(self, state: State, result: object) -> bool:
        if len(state.frames) > 1 and state.frames[-1].flow.function.is_called:
            target = state.frames[-2].flow.code[state.frames[-2].index].target
            if (
                target is not None
                and result is not None
                and target.type is not state.frames[-1].flow.function.result
            ):
                _require_same_kind(state.frames[-1].flow.function.result, target.type, state)
                result = self.convert(state, result, target.type)
        frame = self.pop_frame(state)
        if not state.frames:
            self.finish(state, result)
            return False
        state.frames[-1] = state.frames[-1].copy()
        if frame.flow.function.is_called:
            self.resume(state, result)
        return True

    def pop_frame(self, state: State) -> Frame:
        frame = state.frames[-1]
        if frame.flow.in_memory:
            for register in frame.flow.function.registers:
                self._release(state, frame, register)
        for number in frame.allocas:
            self.free(state, number)
        return state.frames.pop()

    def resume(self, state: State, result: object) -> None:
        """Completes the command at which the last frame stands."""
        frame = state.frames[-1]
        command = frame.flow.code[frame.index]
        if command.target is not None:
            frame.registers[command.target.index] = result
        frame.index = command.next

    def stop(self, state: State) -> None:
        if self.checks.leaks:
            self.check_leaks(state)
        if self.checks.cleanup:
            remaining = [n for n, block in state.blocks.items() if block.alive and block.storage == HEAP]
            if remaining or state.has_lost:
                raise Fault("leak", "a block is still allocated when the program ends", [*remaining, -1][0])

    def check_leaks(self, state: State) -> None:
        lost = self.lost_block(state)
        if lost >= 0:
            raise Fault("leak", "{} loses the last pointer to a block", lost)


class Infeasible(Exception):
    """No run takes this path."""


def _require_same_kind(given: Type, wanted: Type, state: State) -> None:
    """Floating point travels in registers of its own, so no conversion of bits says what arrives."""
    if given.precision != wanted.precision and VOID not in (given.kind, wanted.kind):
        raise GaveUp(f"a `{given}` is passed where the function has a `{wanted}`", where(state))


def is_in_endless_loop(state: State) -> bool:
    """Whether the state stands at the head of a loop that has no end of its own, or that jumps make."""
    frame = state.frames[-1]
    command = frame.flow.code[frame.index]
    is_endless = isinstance(command, Mark) and (command.is_endless or not command.is_loop)
    return is_endless and frame.flow.is_head[frame.index] and not frame.flow.function.is_model


def where(state: State) -> Position:
    """The user's command at which the state stands. A step of a library model counts as its call."""
    for frame in reversed(state.frames):
        if not frame.flow.function.is_model:
            return frame.flow.code[frame.index].position
    return Position("")
