# compiled: heap
"""The primitives of the C library's models, which `frontends/c/libc/heapwright.h` describes.

A given string, such as `argv[1]`, is a block of symbolic size whose bytes are chosen when they are first
read. So a run that only measures it makes no choice about its content, and `strlen` is one step.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.forms.commands import LIBRARY, Intrinsic
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Program
from heapwright.forms.types import BYTE, INTEGER, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.access import Accessor
from heapwright.semantics.memory import (
    ALIGNMENT,
    GIVEN,
    LAST_INDEX,
    LETTER,
    MISALIGNMENT,
    NO_END,
    PENDING_TEXT,
    PENDING_TEXTS,
    WRITTEN,
    Block,
    Pointer,
    State,
    cell_key,
    ghost_key,
)

CHAR: Final = Type(INTEGER, "signed char", 1, True)
#: Wide enough for any sum of sizes and offsets.
_EXACT: Final = Type(INTEGER, "__int256", 24, True)


class Intrinsics(Accessor):
    def __init__(self, program: Program, budget: Budget) -> None:
        super().__init__(program)
        self.budget = budget

    def given(self, state: State, low: int, high: int, is_byte: bool) -> object:
        """The length of a given string, or one of its bytes, which is not zero."""
        raise NotImplementedError

    def free(self, state: State, number: int) -> None:
        state.end(number)

    def is_vague(self, state: State, text: object) -> bool:
        """Whether a model should take its face without loops. None stands for any string."""
        return False

    def are_vague(self, state: State, start: object, size: object) -> bool:
        return False

    def between(self, state: State, command: Intrinsic, low: object, high: object) -> object:
        raise NotImplementedError

    def intrinsic(self, state: State, command: Intrinsic, values: list[object]) -> object:
        operation = command.operation
        if operation.startswith("format_"):
            from heapwright.semantics.formatting import format_step

            return format_step(self, state, operation.removeprefix("format_"), values)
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
            return self._somewhere(state, command, values[0], values[1])
        if operation == "bounded":
            return self._bounded(state, values[0], self.pin(state, values[1]), self.pin(state, values[2]))
        if operation == "pin":
            return self.pin(state, self._size(state, values[0]))
        if operation == "between":
            return self.between(state, command, values[0], values[1])
        if operation == "text":
            return self.new_text(state, command, command.source, values[0])
        if operation == "texts":
            size = self.plus(
                state, self.calculate(state, "*", values[1], self.size_type.size, _EXACT), self.size_type.size
            )
            return self._pending(state, size, PENDING_TEXTS, command)
        if operation in ("readable", "writable", "havoc", "string"):
            self._on_range(state, operation, values[0], self._size(state, values[1]))
            return None
        if operation == "overlap":
            sizes = [self._size(state, values[1]), self._size(state, values[3])]
            return int(self._overlap(state, values[0], sizes[0], values[2], sizes[1]))
        return self._on_block(state, operation, values)

    def _somewhere(self, state: State, command: Intrinsic, first: object, last: object) -> object:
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

    def plus(self, state: State, left: object, right: object) -> object:
        return self.calculate(state, "+", left, right, _EXACT)

    def minus(self, state: State, left: object, right: object) -> object:
        return self.calculate(state, "-", left, right, _EXACT)

    def _on_range(self, state: State, operation: str, address: object, size: object) -> None:
        if operation == "string":
            self.write_string(
                state, self.checked(state, address, 0, self.plus(state, size, 1), "writes"), size
            )
        elif self.compare_numbers(state, "!=", size, 0):
            pointer = self.checked(state, address, 0, size, "reads" if operation == "readable" else "writes")
            if operation == "havoc":
                self.havoc(state, pointer, size)

    def write_string(self, state: State, target: Pointer, length: object) -> None:
        count = self.pin(state, length)
        self.havoc(state, target, count)
        for offset in range(count):
            self.store(state, target, offset, CHAR, LETTER)
        self.store(state, target, count, CHAR, 0)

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
        if operation == "shows_function":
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
            state.writable(pointer.block).cells.pop(ghost_key(LAST_INDEX), None)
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
        if not block.alive or block.storage == LIBRARY or not self.is_writable(state, pointer.block):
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

    # Given strings

    def _pending(self, state: State, size: object, fill: int, origin: Intrinsic) -> Pointer:
        block = Block(size if isinstance(size, Linear) else self.pin(state, size), GIVEN, origin)
        block.fill = fill
        return Pointer(state.add(block), 0)

    def new_text(self, state: State, origin: Intrinsic, source: str, longest: object = None) -> Pointer:
        """Without `longest`, it is an element of the array that `origin` made."""
        most = self.evaluate(state, origin.arguments[0]) if longest is None else longest
        size = self.plus(state, self.given(state, 0, self.pin(state, most), False), 1)
        return self._pending(state, size, PENDING_TEXT, origin)

    def new_byte(self, state: State, number: int, offset: int, signed: bool) -> object:
        type = CHAR if signed else BYTE
        return self.given(state, type.lowest, type.highest, True)

    def choose_pending(self, state: State, number: int, offset: int, size: int, signed: bool) -> None:
        block = state.blocks[number]
        is_text, origin = block.fill == PENDING_TEXT, block.origin
        width = 1 if is_text else self.size_type.size
        assert isinstance(origin, Intrinsic)
        self.budget.spend(size // 4)
        for start in range(offset - offset % width, offset + size, width):
            if state.blocks[number].overlapping(start, width):
                continue
            value: object = 0
            if self.compare_numbers(state, "!=", start + width, block.size):
                if is_text:
                    value = self.new_byte(state, number, start, signed)
                else:
                    value = self.new_text(state, origin, f"{origin.source}[{start // width}]")
            state.writable(number).put(cell_key(start, width, is_text and signed), value)

    def check_terminated(self, state: State, address: object, most: object) -> None:
        """A zero anywhere behind bytes that are all known to be there will do, whichever is the first."""
        if isinstance(address, Pointer) and self.compare_numbers(state, "!=", most, 0):
            block = state.blocks[self.checked(state, address, 0, 1, "reads").block]
            if block.fill == PENDING_TEXT and ghost_key(WRITTEN) not in block.cells:
                return
            start, end = self.position_of(state, address), self.known(state, block.size)
            if end is not None and address.bounds is not None:
                end = min(end, address.bounds.high)
            if end is not None and block.first_zero(start, end) >= 0:
                return
        self.length(state, address, most)

    def length(self, state: State, address: object, most: object) -> object:
        """`strnlen`."""
        if self.compare_numbers(state, "==", most, 0):
            return 0
        text = self.checked(state, address, 0, 1, "reads")
        block = state.blocks[text.block]
        if block.fill == PENDING_TEXT and ghost_key(WRITTEN) not in block.cells:
            rest = self.minus(state, self.minus(state, block.size, 1), text.distance())
            return rest if self.compare_numbers(state, "<=", rest, most) else most
        text = text.at(self.position_of(state, text))
        count = 0
        while self.compare_numbers(state, "<", count, most):
            self.checked(state, text, count, 1, "reads")
            if state.blocks[text.block].cells.get(cell_key(text.offset + count, 1, True)) is LETTER:
                count += 1
                continue
            is_signed = cell_key(text.offset + count, 1, False) not in state.blocks[text.block].cells
            self.budget.spend()
            if self.compare(state, "==", self.load(state, text, count, CHAR if is_signed else BYTE), 0):
                break
            count += 1
        return count
