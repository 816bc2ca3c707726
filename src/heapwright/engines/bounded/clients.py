# compiled: tracing
"""Runs one call of a library on plain numbers, from a state that earlier calls have left."""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.bounded.frontier import Frontier
from heapwright.engines.bounded.traced import Traced
from heapwright.engines.bounded.tracing import Tracer
from heapwright.forms.commands import Allocate, Call, Command, Free, Input, Intrinsic
from heapwright.forms.expressions import Register
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BOOL, POINTER
from heapwright.result import GaveUp, Position
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import Frame, Pointer, State, cell_key

#: The operation by which a driver fills a block with one of the `contents`.
CONTENT: Final = "content"


class CallReplay(Tracer):
    """Afterwards there are `outputs`, or a `fault`, or neither if the run could not be followed to its end.

    A callback gives one answer for the same arguments: it orders them, or with `equates` it says whether they
    are equal.
    """

    def __init__(
        self,
        program: Program,
        budget: Budget,
        frontier: Frontier,
        origin: object,
        client: set[Function],
        flows: dict[Function, Flow],
    ) -> None:
        super().__init__(program, budget, frontier, origin)
        self._client, self._flows = client, flows
        self.contents: list[list[object]] = []
        self.equates = False
        self.outputs: list[object] | None = None
        self.fault: Fault | None = None
        self.place = Position("")
        self.handed: set[int] = set()  #: the blocks that callbacks were given
        self.null_ranges: dict[Position, Fault] = {}  #: it goes on after NULL with a size of 0
        self.holders: dict[int, Command] = {}  #: of each block, the `return` of the last frame that held it
        self.births: dict[int, tuple[Command, ...]] = {}  #: the calls that led to each allocation
        self.reached: set[Command] = set()

    def perform(self, state: State, driver: Function, registers: list[object], most_steps: int) -> None:
        self.state = state
        state.frames.insert(0, Frame(self.flow(driver), 0, registers))
        try:
            while self.steps < most_steps:
                frame = state.frames[-1]
                self.reached.add(frame.flow.code[frame.index])
                self.steps += 1
                if not self.step(state):
                    break
        except Fault as fault:
            self.fault, self.place = fault, where(state)
        except (OutOfTime, OutOfSteps):
            raise
        except (GaveUp, Infeasible):
            pass
        self.budget.spend(self.steps)

    def null_range(self, state: State) -> None:
        try:
            super().null_range(state)
        except Fault as fault:
            self.null_ranges.setdefault(where(state), fault)

    def leave(self, state: State, result: object) -> bool:
        frame = state.frames[-1]
        for value in frame.registers if self.births and not frame.flow.function.is_model else []:
            if isinstance(value, Pointer):
                self.holders[value.block] = frame.flow.code[frame.index]
        return super().leave(state, result)

    def allocate(self, state: State, frame: Frame, command: Allocate) -> object:
        count, pointer = len(self.chances), super().allocate(state, frame, command)
        if isinstance(pointer, Pointer) and len(self.chances) > count:
            self.births[pointer.block] = self.chances[-1]
        return pointer

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        start = values[0] if values else None
        if command.operation == CONTENT and isinstance(start, Pointer):
            block = state.writable(start.block)
            for offset, byte in enumerate(self.contents[self.pin(state, values[1])]):
                block.put(cell_key(offset, 1, True), byte)
            return None
        if command.operation.startswith("format_") and isinstance(start, Pointer):
            cells = state.blocks[start.block].cells.values()
            if ord("%") in cells and any(isinstance(cell, Traced) for cell in cells):
                raise Infeasible  # A client's format fits its arguments, which this one may not.
        return super().intrinsic(state, command, values)

    def call(self, state: State, command: Call) -> bool:
        if len(state.frames) == 1 and not self.callee(state, command).code:
            self.outputs = [self.evaluate(state, argument) for argument in command.arguments]
            state.frames = []
            return False
        return super().call(state, command)

    def enter(self, state: State, function: Function, arguments: list[object]) -> None:
        if function in self._client and not any(isinstance(each, (Call, Free)) for each in function.code):
            self.handed.update([argument.block for argument in arguments if isinstance(argument, Pointer)])
        super().enter(state, function, arguments)

    def input(self, state: State, command: Input, target: Register) -> object:
        frame = state.frames[-1]
        if frame.flow.function not in self._client:
            return super().input(state, command, target)
        keys = [self._key(state, frame.registers[each.index]) for each in frame.flow.function.parameters]
        is_result = target.type is frame.flow.function.result
        answer = keys[0] if keys else 0
        if target.type.kind == POINTER:
            answer = answer if is_result and answer > 4096 and isinstance(frame.registers[0], int) else 0
        elif not is_result:
            answer = 9
        elif len(keys) > 1 and _are_alike(frame.flow.function):
            is_equality = self.equates or target.type is BOOL
            answer = int(keys[0] == keys[1]) if is_equality else (keys[0] > keys[1]) - (keys[0] < keys[1])
        else:
            answer = answer >> 4 if answer > 4096 else answer
            answer = answer & 1 if target.type is BOOL or (self.equates and target.type.signed) else answer
        self.sources.append(command.source)
        self.inputs.append(target.type.wrap(answer))
        return self.inputs[-1]

    def _key(self, state: State, value: object) -> int:
        """What a callback may tell its argument by: a number, or the first bytes that a pointer leads to."""
        if not isinstance(value, Pointer):
            return value if isinstance(value, int) else 0
        block = state.blocks[value.block]
        first = [block.cells[key] for key in sorted(block.overlapping(value.offset, 1))]
        return sum([cell for cell in first if isinstance(cell, int)])


def _are_alike(callback: Function) -> bool:
    return callback.parameters[0].type.kind == callback.parameters[1].type.kind
