# compiled: heap
"""Runs one call of a library on plain numbers, from a state that earlier calls have left."""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.forms.commands import Allocate, Branch, Call, Command, Free, Input
from heapwright.forms.expressions import Register
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BOOL, POINTER
from heapwright.result import GaveUp, Position
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, where
from heapwright.semantics.memory import Frame, Pointer, State
from heapwright.semantics.replay import Replay
from heapwright.semantics.witness import Witness

_LONGEST_CALL: Final = 20_000


class CallReplay(Replay):
    """Afterwards there are `outputs`, or a `fault`, or neither if the run could not be followed to its end.

    The allocation with the number `failing` fails. A callback gives one answer for the same arguments: it
    orders them, or with `equates` it says whether they are equal.
    """

    def __init__(
        self, program: Program, budget: Budget, client: set[Function], flows: dict[Function, Flow]
    ) -> None:
        super().__init__(program, budget, Witness())
        self._client, self._flows = client, flows
        self.failing = -1
        self.equates = False
        self.outputs: list[object] | None = None
        self.fault: Fault | None = None
        self.place = Position("")
        self.handed: set[int] = set()  #: the blocks that callbacks were given
        self.reached: set[Command] = set()
        self.outcomes: set[tuple[Branch, bool]] = set()

    def perform(self, state: State, driver: Function, arguments: list[object]) -> None:
        self.state = state
        registers: list[object] = [None] * len(driver.registers)
        registers[: len(arguments)] = arguments
        state.frames.insert(0, Frame(Flow(driver), 0, registers))
        try:
            while self.steps < _LONGEST_CALL:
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

    def test(self, state: State, command: Branch) -> bool:
        taken = super().test(state, command)
        if command.position.file and not state.frames[-1].flow.function.is_model:
            self.outcomes.add((command, taken))
        return taken

    def allocation_fails(self, state: State, command: Allocate) -> bool:
        self.failures.append(int(len(self.failures) == self.failing))
        return self.failures[-1] == 1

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
