# compiled: heap
"""The primitives of the C library's models, which `frontends/c/libc/heapwright.h` describes."""

from __future__ import annotations

from typing import Final

from heapwright.forms.commands import LIBRARY, Allocate, Intrinsic
from heapwright.forms.expressions import FunctionAddress
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.memory import (
    ALIGNMENT,
    FOREIGN,
    MISALIGNMENT,
    NO_END,
    PENDING_TEXTS,
    Block,
    Pointer,
    State,
    ghost_key,
)
from heapwright.semantics.strings import Strings

JUMPS = ("jump_mark", "jump")
JUMP = "a jump out of a function (`setjmp` and `longjmp`) is searched for faults, but not modelled in a proof"
#: The variable of the models that `stdin`, `stdout` and `stderr` point into.
STANDARD_STREAMS: Final = "__standard"


class Intrinsics(Strings):
    def free(self, state: State, number: int) -> None:
        state.end(number)

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        operation = command.operation
        if operation.startswith("format_"):
            return self._format(state, operation.removeprefix("format_"), values)
        if operation == "length":
            return self.length(state, values[0], self._size(state, values[1]))
        if operation in ("abstract", "vague"):
            return int(self.is_vague(state, values[0] if values else None))
        if operation == "vague_bytes":
            return int(self.are_vague(state, values[0], self._size(state, values[1])))
        if operation == "terminated":
            self.check_terminated(state, values[0], self._size(state, values[1]))
            return None
        if operation == "somewhere":
            return self.somewhere(state, command, values[0], values[1])
        if operation == "bounded":
            return self._bounded(state, values[0], self.pin(state, values[1]), self.pin(state, values[2]))
        if operation == "pin":
            return self.pin(state, self._size(state, values[0]))
        if operation == "between":
            return self.between(state, command, values[0], values[1])
        if operation == "text":
            return self.new_text(state, command, command.source, values[0])
        if operation == "texts":
            return self.new_texts(state, command, values[1])
        if operation in ("readable", "writable", "havoc", "string"):
            self._on_range(state, operation, values[0], self._size(state, values[1]))
            return None
        if operation in JUMPS:
            self.jump(state, values)
            return None
        if operation == "overlap":
            sizes = [self._size(state, values[1]), self._size(state, values[3])]
            return int(self._overlap(state, values[0], sizes[0], values[2], sizes[1]))
        return self._on_block(state, operation, values)

    def jump(self, state: State, values: list[object]) -> None:
        raise GaveUp(JUMP)

    def _format(self, state: State, operation: str, values: list[object]) -> object:
        from heapwright.semantics import formatting, printing, scanning

        call = formatting.Formatted(self, state, values[0], values[1])
        step = printing.step if operation in printing.OPERATIONS else scanning.step
        return step(call, operation, values[2:])

    def somewhere(self, state: State, command: Intrinsic, first: object, last: object) -> object:
        if not isinstance(first, Pointer) or not isinstance(last, Pointer):
            raise GaveUp("a place in a range that is no block is not modelled")
        position = self.between(state, command, first.distance(), last.distance())
        assert isinstance(position, Linear)
        return first.at(Linear(position.terms, position.constant, True))

    def _bounded(self, state: State, number: object, low: int, high: int) -> object:
        """The history is spared the fact, since it follows from the definitions there."""
        if isinstance(number, Linear):
            narrowed = state.numbers.copy()
            if narrowed.assume(narrowed.resolve(number), low, high):
                state.numbers = narrowed
        return number

    def _size(self, state: State, value: object) -> object:
        return self.as_number(state, value, self.size_type)

    def _on_range(self, state: State, operation: str, address: object, size: object) -> None:
        if operation == "string":
            self.write_string(
                state, self.checked(state, address, 0, self.plus(state, size, 1), "writes"), size
            )
        elif self.compare_numbers(state, "!=", size, 0):
            pointer = self.checked(state, address, 0, size, "reads" if operation == "readable" else "writes")
            if operation == "havoc":
                self.havoc(state, pointer, size)

    def _overlap(self, state: State, one: object, size: object, other: object, other_size: object) -> bool:
        if not isinstance(one, Pointer) or not isinstance(other, Pointer) or one.block != other.block:
            return False
        return (
            self.compare_numbers(state, "<", one.distance(), self.plus(state, other.distance(), other_size))
            and self.compare_numbers(state, "<", other.distance(), self.plus(state, one.distance(), size))
            and self.compare_numbers(state, "!=", size, 0)
            and self.compare_numbers(state, "!=", other_size, 0)
        )

    def _on_block(self, state: State, operation: str, values: list[object]) -> object:
        pointer = values[0]
        if isinstance(pointer, Pointer) and self.cell(state, pointer.block).storage == FOREIGN:
            raise GaveUp("memory of its callers is given to code that is not followed")
        if operation == "shows_function":
            if isinstance(pointer, Pointer) and not self.cell(state, pointer.block).alive:
                raise GaveUp("what a function without a body does with a dangling pointer is not modelled")
            held = self.cell(state, pointer.block).cells.values() if isinstance(pointer, Pointer) else values
            return int(any(isinstance(value, FunctionAddress) for value in held))
        if not isinstance(pointer, Pointer):
            if operation == "room":
                self.compare(state, "==", pointer, 0)  # An address that is not modelled ends a replay here.
            return 0
        block = self.cell(state, pointer.block)
        if operation == "room":
            return self._room(state, pointer, block)
        if operation == "is_object":
            is_object = block.storage == LIBRARY and self.compare_numbers(state, "==", pointer.distance(), 0)
            return 0 if not is_object else 1 if block.alive else -1
        if operation == "shuffle":
            if block.fill != PENDING_TEXTS:
                raise GaveUp("a permutation of these arguments is not modelled")
            state.writable(pointer.block).cells = {}
        elif operation == "dispose":
            self.free(state, pointer.block)
        elif operation == "aligned":
            alignment = max(self.pin(state, values[1]), 2 * self.size_type.size)
            state.writable(pointer.block).cells[ghost_key(ALIGNMENT)] = alignment
        else:
            assert operation == "replace" and isinstance(values[1], Pointer)
            self._replace(state, pointer.block, values[1].block)
        return pointer

    def cell(self, state: State, number: int) -> Block:
        """The block, which an engine may have to take out of a summary first."""
        return state.blocks[number]

    def _room(self, state: State, pointer: Pointer, block: Block) -> object:
        is_hidden = (
            block.storage == LIBRARY and isinstance(block.origin, Allocate) and not block.origin.is_open
        )
        is_stream = (
            pointer.block < len(self.program.globals)
            and self.program.globals[pointer.block].name == STANDARD_STREAMS
        )
        if is_hidden or is_stream or not block.alive or not self.is_writable(state, pointer.block):
            return 0
        bounds = pointer.bounds
        end: object = block.size
        if (
            bounds is not None
            and bounds.high != NO_END
            and self.compare_numbers(state, "<", bounds.high, end)
        ):
            end = bounds.high
        start = pointer.distance()
        is_inside = self.compare_numbers(state, ">=", start, 0 if bounds is None else max(bounds.low, 0))
        return (
            self.minus(state, end, start)
            if is_inside and self.compare_numbers(state, "<=", start, end)
            else 0
        )

    def _replace(self, state: State, old: int, new: int) -> None:
        block = self.cell(state, new).copy()
        block.owner = state.token
        for key in (ghost_key(ALIGNMENT), ghost_key(MISALIGNMENT)):
            if key in state.blocks[old].cells:
                block.cells[key] = state.blocks[old].cells[key]
        state.blocks[old] = block
        state.end(new)
