# compiled: heap
"""Measures and writes strings, and makes those that come from outside the program.

A given string, such as `argv[1]`, is a block of symbolic size whose bytes are chosen when they are first
read. So a run that only measures it makes no choice about its content, and `strlen` is one step.
"""

from __future__ import annotations

from typing import Final

from heapwright.budget import Budget
from heapwright.forms.commands import Intrinsic
from heapwright.forms.program import Program
from heapwright.forms.types import BYTE, INTEGER, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.access import Accessor
from heapwright.semantics.memory import (
    GIVEN,
    LETTER,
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


class Strings(Accessor):
    def __init__(self, program: Program, budget: Budget) -> None:
        super().__init__(program)
        self.budget = budget

    def given(self, state: State, low: int, high: int, is_byte: bool) -> object:
        """The length of a given string, or one of its bytes, which is not zero."""
        raise NotImplementedError

    def is_vague(self, state: State, text: object) -> bool:
        """Whether a model should take its face without loops. None stands for any string."""
        return False

    def are_vague(self, state: State, start: object, size: object) -> bool:
        return False

    def between(self, state: State, command: Intrinsic, low: object, high: object) -> object:
        raise NotImplementedError

    def plus(self, state: State, left: object, right: object) -> object:
        return self.calculate(state, "+", left, right, _EXACT)

    def minus(self, state: State, left: object, right: object) -> object:
        return self.calculate(state, "-", left, right, _EXACT)

    def write_string(self, state: State, target: Pointer, length: object) -> None:
        count = self.pin(state, length)
        self.havoc(state, target, count)
        for offset in range(count):
            self.store(state, target, offset, CHAR, LETTER)
        self.store(state, target, count, CHAR, 0)

    # Given strings

    def _pending(self, state: State, size: object, fill: int, origin: Intrinsic) -> Pointer:
        block = Block(size if isinstance(size, Linear) else self.pin(state, size), GIVEN, origin)
        block.fill = fill
        return Pointer(state.add(block), 0)

    def new_texts(self, state: State, origin: Intrinsic, count: object) -> Pointer:
        size = self.calculate(state, "*", self.plus(state, count, 1), self.size_type.size, _EXACT)
        return self._pending(state, size, PENDING_TEXTS, origin)

    def new_text(self, state: State, origin: Intrinsic, source: str, longest: object = None) -> Pointer:
        """Without `longest`, it is an element of the array that `origin` made."""
        most = self.evaluate(state, origin.arguments[0]) if longest is None else longest
        size = self.plus(state, self.given(state, 0, self.pin(state, most), False), 1)
        return self._pending(state, size, PENDING_TEXT, origin)

    def may_coincide(self, state: State, one: Pointer, other: Pointer) -> bool:
        """Two calls of a function such as `strerror` may give one string. Each variable has its own."""
        block, origin = state.blocks[one.block], state.blocks[other.block].origin
        is_result = isinstance(origin, Intrinsic) and origin.operation == "text" and origin.source != "getenv"
        return (is_result and block.origin is origin) or super().may_coincide(state, one, other)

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
