"""What shape engines read off a program's expressions: comparisons, and the numbers worth telling apart."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from heapwright.forms.commands import Assign, Branch, Call, Return, Store
from heapwright.forms.expressions import Cast, Constant, Expression
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Program
from heapwright.records import NamedTuple

#: For each comparison, the one that holds when it does not, and the one with its operands swapped.
NEGATED: Final = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MIRRORED: Final = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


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
