"""What shape engines read off a program's expressions: comparisons, and the numbers worth telling apart."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Final, NamedTuple

from heapwright.forms.commands import Assign, Branch, Call, Return, Store
from heapwright.forms.expressions import Cast, Constant, Expression
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Program

#: For each comparison, the one that holds when it does not, and the one with its operands swapped.
NEGATED: Final = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MIRRORED: Final = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

_BEYOND_EVERY_TYPE: Final = 1 << 300


def uncast(expression: Expression) -> Expression:
    return uncast(expression.operand) if isinstance(expression, Cast) else expression


class Constants(NamedTuple):
    """Those of the user's code, in the order in which they occur."""

    tested: list[int]
    copied: list[int]


def constants_in(program: Program) -> Constants:
    found = Constants([], [])
    for function in (program.initialiser, *program.functions.values()):
        for command in () if function.is_model else function.code:
            if isinstance(command, Branch):
                found.tested.extend(_numbers(expressions_of(command)))
            elif isinstance(command, Assign | Store | Call | Return):
                found.copied.extend(_numbers(map(uncast, command.reads())))
    return found


def _numbers(expressions: Iterable[Expression]) -> list[int]:
    return [expression.value for expression in expressions if isinstance(expression, Constant)]


class Thresholds:
    """Where a widened range may end: at `exact`, at and beside `tested`, and at the limits of the types."""

    def __init__(self, tested: Iterable[int], exact: Iterable[int] = ()) -> None:
        self.marks = {number + step for number in tested for step in (-1, 0, 1)}
        self.marks.update(exact, (-_BEYOND_EVERY_TYPE, _BEYOND_EVERY_TYPE))
        for bits in (8, 16, 32, 64):
            self.marks.update((-(1 << bits - 1), (1 << bits - 1) - 1, (1 << bits) - 1))
        self._ascending = sorted(self.marks)

    def around(self, low: int, high: int) -> tuple[int, int]:
        marks = self._ascending
        return marks[bisect_right(marks, low) - 1], marks[bisect_left(marks, high)]
