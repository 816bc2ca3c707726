# compiled: forest
"""The finite alphabet of values that are no pointers to cells.

A box holds one `Datum` for each such value. A number stays exact if it is small or the program names it, and
otherwise becomes a range, or any number at all. Numbers lose their relations to each other on the way in.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, TypeAlias

from heapwright.engines.forest.precision import Precision
from heapwright.forms.commands import Assign, Call, Return, Store
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress
from heapwright.forms.flow import Flow, expressions_of, registers_in
from heapwright.forms.program import Program
from heapwright.forms.types import POINTER
from heapwright.numeric.linear import Linear
from heapwright.numeric.ranges import Regions, Span
from heapwright.semantics.memory import Pointer, State

_LARGEST_INDEX: Final = 256


class Literal:
    """A pointer into a string literal, which never changes and so needs no cell."""

    def __init__(self, block: int, offset: int) -> None:
        self.block = block
        self.offset = offset

    def __repr__(self) -> str:
        return "a string"


#: None is any number.
Datum: TypeAlias = int | Span | Literal | FunctionAddress | None


class Constants:
    def __init__(self, program: Program, precision: Precision) -> None:
        self._precision = precision
        self._exact: set[int] = set()
        self._thresholds = {0}
        self._indices: dict[Flow, int] = {}
        self._interned: dict[Hashable, Datum] = {}
        for function in [program.initialiser, *program.functions.values()]:
            for command in function.code:
                if isinstance(command, (Assign, Store, Return, Call)):
                    self._exact.update(_numbers_among(command.reads()))
                if precision.ranges:
                    for test in expressions_of(command):
                        self._note_test(test)
        self._regions = Regions(list(self._thresholds), 0)
        highest = (1 << 8 * program.pointer_size) - 1
        #: For a pointer to a block that has ended.
        self.dangling = self._span(1, highest, False, 0, highest)

    def _note_test(self, test: Expression) -> None:
        if isinstance(test, Binary) and test.compares:
            numbers = _numbers_among(test.operands())
            self._exact.update(numbers)
            if test.operator not in ("==", "!="):
                self._thresholds.update(numbers)

    def is_index(self, flow: Flow, register: int, number: int) -> bool:
        """Whether it is a small number in a register that moves a pointer, which is worth keeping exact."""
        if flow not in self._indices:
            steps = [
                part.right
                for command in flow.code
                for part in expressions_of(command)
                if isinstance(part, Binary) and part.type.kind == POINTER
            ]
            self._indices[flow] = registers_in(steps)
        return self._indices[flow] >> register & 1 == 1 and -1 <= number <= _LARGEST_INDEX

    def keep(self, number: int) -> None:
        self._exact.add(number)

    def of(self, state: State, value: object, lowest: int, highest: int) -> Datum:
        """The constant that covers a value of a type with these bounds."""
        if isinstance(value, int):
            if abs(value) <= self._precision.counts or value in self._exact:
                return value
            return self._span(value, value, False, lowest, highest)
        if isinstance(value, Linear):
            value = state.numbers.resolve(value)
            low, high = state.numbers.range(value)
            if low == high:
                return self.of(state, low, lowest, highest)
            return self._span(low, high, not state.numbers.may_be_zero(value), lowest, highest)
        if isinstance(value, Pointer):
            return self._interned.setdefault((value.block, value.offset), Literal(value.block, value.offset))
        return self._interned.setdefault(value.name, value) if isinstance(value, FunctionAddress) else None

    def _span(self, low: int, high: int, skips_zero: bool, lowest: int, highest: int) -> Datum:
        if not self._precision.ranges:
            return None
        low, high = self._regions.hull(self._regions.between(low, high))
        span = Span(max(low, lowest), min(high, highest), skips_zero)
        return None if span.low == lowest and span.high == highest and not span.skips_zero else span


def value_of(state: State, constant: object) -> object:
    """Other slots of a forest, such as ghosts, are values as they are."""
    if isinstance(constant, Span):
        return constant.number(state.numbers)
    return Pointer(constant.block, constant.offset) if isinstance(constant, Literal) else constant


def _numbers_among(expressions: list[Expression]) -> list[int]:
    numbers = []
    for expression in expressions:
        if isinstance(expression, Constant):
            numbers.append(expression.value)
        elif isinstance(expression, Cast):
            numbers += [expression.type.wrap(number) for number in _numbers_among([expression.operand])]
    return numbers
