"""The commands of a heap program, on abstract states. A command that may fault raises an `Alarm`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from heapwright.analysis.stops import NotModelled, Unbounded
from heapwright.analysis.task import Alarm, Task
from heapwright.engines.tvl.heap.memory import Memory
from heapwright.engines.tvl.heap.schema import NeedsPredicates, label
from heapwright.engines.tvl.heap.state import CONSTANT, GLOBALS, LENT, LITERAL, Cell, State
from heapwright.engines.tvl.heap.values import ANY, Link, Number, Pointer, Value, add, any_of, bounds, convert
from heapwright.forms.commands import (
    HEAP,
    STACK,
    STATIC,
    Allocate,
    Assign,
    Branch,
    Bulk,
    Call,
    Command,
    Fail,
    Free,
    Input,
    Load,
    Release,
    Return,
    Store,
    Unmodelled,
)
from heapwright.forms.expressions import (
    Binary,
    Cast,
    Constant,
    Expression,
    FunctionAddress,
    Global,
    Overflows,
    Register,
    compute,
)
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function
from heapwright.forms.types import POINTER, Type

_DEEPEST_RECURSION = 40
_LONGEST_TEXT = 64  #: the characters of a longer literal are not tracked


class Interpreter:
    def __init__(self, task: Task, memory: Memory, flows: dict[Function, Flow]) -> None:
        self._program = program = task.program
        self._of_globals = 0 if task.obligation is None else ANY
        self._memory = memory
        self._flows = flows
        self._offset_type = Type("integer", "ptrdiff_t", program.pointer_size, True)

    def flow(self, function: Function) -> Flow:
        if function not in self._flows:
            self._flows[function] = Flow(function)
        return self._flows[function]

    def evaluate(self, state: State, expression: Expression) -> Value:
        if isinstance(expression, Register):
            return state.variables.get((len(state.callers), expression.index))
        if isinstance(expression, Constant):
            return expression.value
        if isinstance(expression, Binary):
            left, right = self.evaluate(state, expression.left), self.evaluate(state, expression.right)
            if expression.compares:
                return _as_number(self._memory.decide(state, expression.operator, left, right))
            return self._convert(self.operate(expression.operator, left, right), expression.type)
        if isinstance(expression, Cast):
            return self._convert(self.evaluate(state, expression.operand), expression.type)
        if isinstance(expression, Global):
            return self.address_of(state, expression)
        if isinstance(expression, Overflows):
            operation, type = expression.operation, expression.operation.type
            exact = bounds(
                self.operate(operation.operator, *[self.evaluate(state, e) for e in operation.operands()])
            )
            return 0 if type.lowest <= exact.low and exact.high <= type.highest else Number(0, 0, 1)
        return expression.name if isinstance(expression, FunctionAddress) else any_of(expression.type)

    def operate(self, operator: str, left: Value, right: Value) -> Value:
        """Without wrapping. `ANY` stands for a result that is not known, however large."""
        if isinstance(left, int) and isinstance(right, int):
            is_defined = (
                right != 0 if operator in "/%" else 0 <= right < 128 if operator in ("<<", ">>") else True
            )
            return compute(operator, left, right) if is_defined else ANY
        if operator not in ("+", "-"):
            return ANY
        result = add(left, right, 1 if operator == "+" else -1)
        return (
            Pointer(result.node, self._offset_type.wrap(result.offset))
            if isinstance(result, Pointer)
            else result
        )

    def _convert(self, value: Value, type: Type) -> Value:
        return convert(value, type, self._program.pointer_size)

    def address_of(self, state: State, variable: Global) -> Value:
        """A global's cell appears when it is first mentioned."""
        name, text, size = (GLOBALS, variable.index), variable.text, variable.content.size
        if name not in state.variables:
            storage = LITERAL if text is not None else CONSTANT if variable.is_constant else STATIC
            cell = Cell(storage, size, ((0, size, self._of_globals if text is None else 0),))
            if text is not None:
                cell = cell.written(0, len(text), ANY)
                for offset, byte in enumerate(text if len(text) <= _LONGEST_TEXT else b""):
                    cell = cell.written(offset, 1, byte)
            state.variables[name] = Pointer(self._memory.shapes.add_node(state, cell), 0)
        return state.variables[name]

    def assign(self, state: State, register: Register | None, value: Value) -> State:
        if register is not None:
            state.variables[len(state.callers), register.index] = self._memory.name(value)
            if isinstance(value, Pointer) and state.cells[value.node].type is None:
                cell, target = state.cells[value.node], register.type.target
                if cell.storage == HEAP and target and target.fields and target.size == cell.size:
                    state.cells[value.node] = cell._replace(type=target)  # a wrapper of malloc hid it
        return state

    def step(self, state: State, command: Command) -> Iterable[State]:
        """The states after a command. The caller handles `Stop`, and the `Return` of the outermost frame."""
        if isinstance(command, Branch):
            return self._branch(state, command)
        if isinstance(command, Call):
            return [self._call(state, command)]
        if isinstance(command, Return):
            return self._return(state, command)
        state.index = command.next
        if isinstance(command, Assign):
            return [self.assign(state, command.target, self.evaluate(state, command.value))]
        if isinstance(command, Load):
            node, offset = self._block(state, command, command.address, command.offset, command.type.size)
            cases = self._memory.read(state, node, offset, command.type)
            return [self.assign(case, command.target, value) for case, value in cases]
        if isinstance(command, Store):
            size, value = command.type.size, self.evaluate(state, command.value)
            node, offset = self._block(state, command, command.address, command.offset, size, True)
            return self._memory.write(state, node, offset, size, value, command.type.kind == POINTER)
        return self._rare_step(state, command)

    def _rare_step(self, state: State, command: Command) -> Iterable[State]:
        if isinstance(command, Release):
            return self._release(state, command.registers)
        if isinstance(command, Allocate):
            return self._allocate(state, command)
        if isinstance(command, Free):
            pointer = self.evaluate(state, command.pointer)
            return (
                [state]
                if pointer == 0
                else self._memory.kill(state, self._heap_block(state, command, pointer))
            )
        if isinstance(command, Bulk):
            return self._bulk(state, command)
        if isinstance(command, Input) and command.target is not None:
            return [self.assign(state, command.target, any_of(command.target.type))]
        if isinstance(command, Fail):
            raise Alarm(command.id, command.position)
        if isinstance(command, Unmodelled):
            raise NotModelled(command.reason, command.position)
        return [state]

    def _branch(self, state: State, command: Branch) -> Iterator[State]:
        condition = command.condition
        if isinstance(condition, Binary) and condition.compares:
            left, right = self.evaluate(state, condition.left), self.evaluate(state, condition.right)
            cases = self._memory.compare(state, condition.operator, left, right)
        else:
            cases = self._memory.compare(state, "!=", self.evaluate(state, condition), 0)
        for case, truth in cases:
            case.index = command.next if truth else command.otherwise
            yield case

    def _block(
        self,
        state: State,
        command: Command,
        address: Expression,
        offset: int,
        size: int,
        writes: bool = False,
    ) -> tuple[int, int]:
        pointer = self.evaluate(state, address)
        if isinstance(pointer, Pointer):
            cell, offset = state.cells[pointer.node], pointer.offset + offset
            initialises = command.initialises if cell.depth >= 0 else not state.flow.function.is_called
            is_fixed = cell.storage == LITERAL or (cell.storage == CONSTANT and not initialises)
            if not cell.is_dead and 0 <= offset <= cell.size - size and not (writes and is_fixed):
                return pointer.node, offset
        raise Alarm("invalid-deref", command.position)

    def _heap_block(self, state: State, command: Command, pointer: Value) -> int:
        if isinstance(pointer, Pointer) and pointer.offset == 0 and state.cells[pointer.node].storage == HEAP:
            return pointer.node
        if isinstance(pointer, Pointer) and state.cells[pointer.node].storage == LENT:
            raise NeedsPredicates(self._memory.shapes.features._replace(frees_lent=True))
        raise Alarm("invalid-free", command.position)

    def _size(self, state: State, command: Command, expression: Expression) -> int:
        size = self.evaluate(state, expression)
        if not isinstance(size, int) or not 0 <= size <= self._offset_type.highest:
            raise NotModelled("a number of bytes that is not constant is not modelled", command.position)
        return size

    def _allocate(self, state: State, command: Allocate) -> Iterator[State]:
        size = self._size(state, command, command.size)
        if command.may_fail:
            yield self.assign(state.copy(), command.target, 0)
        depth = -1 if command.storage == HEAP else len(state.callers)
        storage = CONSTANT if command.target and command.target.is_constant else command.storage
        cell = Cell(storage, size, ((0, size, 0),) if command.zeroed else (), command.content, depth)
        ended = [command.target] if command.storage == STACK and command.target else []
        for case in self._release(state, ended):
            yield self.assign(case, command.target, self._memory.allocate(case, cell))

    def _release(self, state: State, registers: list[Register]) -> list[State]:
        held = [(r, state.variables.pop((len(state.callers), r.index), None)) for r in registers]
        return self._kill(state, [v.node for r, v in held if r.in_memory and isinstance(v, Pointer)])

    def _kill(self, state: State, nodes: list[int]) -> list[State]:
        cases = [state]
        for node in nodes:
            cases = [after for case in cases for after in self._memory.kill(case, node)]
        return cases

    def _call(self, state: State, command: Call) -> State:
        name = self.evaluate(state, command.callee)
        if not isinstance(name, str):
            raise Alarm("invalid-deref", command.position)
        function = self._program.functions[name]
        if not function.code or len(command.arguments) < len(function.parameters):
            raise NotModelled(f"`{name}` has no body that fits this call", command.position)
        if sum(flow is state.flow for flow, _ in state.callers) == _DEEPEST_RECURSION:
            raise Unbounded(
                f"recursive calls are nested more than {_DEEPEST_RECURSION} deep", command.position
            )
        values = [self.evaluate(state, argument) for argument in command.arguments]
        state.callers += ((state.flow, state.index),)
        state.flow, state.index = self.flow(function), 0
        for parameter, value in zip(function.parameters, values, strict=False):
            self.assign(state, parameter, self._convert(value, parameter.type))
        return state

    def leave(self, state: State, command: Return) -> tuple[list[State], Value]:
        """Ends the innermost frame's variables, and gives its result."""
        depth, value = len(state.callers), self.evaluate(state, command.value) if command.value else None
        state.variables = {name: held for name, held in state.variables.items() if name[0] != depth}
        return self._kill(state, [n for n, cell in enumerate(state.cells) if cell.depth == depth]), value

    def _return(self, state: State, command: Return) -> Iterator[State]:
        cases, value = self.leave(state, command)
        for case in cases:
            (case.flow, index), case.callers = case.callers[-1], case.callers[:-1]
            call = case.flow.code[index]
            case.index = call.next
            yield self.assign(
                case, call.target, self._convert(value, call.target.type) if call.target else None
            )

    def _bulk(self, state: State, command: Bulk) -> Iterable[State]:
        arguments = command.arguments
        if command.operation == "extent":
            node = self._heap_block(state, command, self.evaluate(state, arguments[0]))
            return [self.assign(state, command.target, state.cells[node].size)]
        size = self._size(state, command, arguments[2])
        if size == 0:
            return [state]
        node, offset = self._block(state, command, arguments[0], 0, size, True)
        if command.operation == "fill":
            return self._memory.write(
                state, node, offset, size, 0 if self.evaluate(state, arguments[1]) == 0 else ANY
            )
        source, start = self._block(state, command, arguments[1], 0, size)
        if command.operation == "copy" and source == node and 0 < abs(start - offset) < size:
            raise Alarm("invalid-deref", command.position)
        return self._copy(state, source, start, size, node, offset)

    def _copy(
        self, state: State, source: int, start: int, size: int, node: int, offset: int
    ) -> Iterator[State]:
        memory, entries = self._memory, state.cells[source].within(start, size)
        loaded: list[tuple[State, tuple[Value, ...]]] = [(state, ())]
        for at, _, content in entries:
            loaded = [
                (after, (*values, value))
                for case, values in loaded
                for after, value in (
                    memory.follow(case, source, label("points", at), content)
                    if isinstance(content, Link)
                    else [(case, content)]
                )
            ]
        for before, values in loaded:
            cases = list(memory.write(before, node, offset, size, None))
            for (at, length, content), value in zip(entries, values, strict=True):
                place, is_link = offset + at - start, isinstance(content, Link)
                cases = [
                    after
                    for case in cases
                    for after in memory.write(case, node, place, length, value, is_link)
                ]
            yield from cases


def _as_number(truth: bool | None) -> Value:
    return Number(0, 0, 1) if truth is None else int(truth)
