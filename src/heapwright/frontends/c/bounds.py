"""Removes the conversions that lift the bounds of an array member, where no pointer has such bounds."""

from __future__ import annotations

from heapwright.forms.commands import Assign
from heapwright.forms.expressions import Bounded, Enclosing, Expression
from heapwright.forms.program import Program


def drop_idle_conversions(program: Program) -> None:
    """Most engines know neither form. An `Enclosing` is always the whole value of an `Assign`."""
    code = [
        command
        for function in (program.initialiser, *program.functions.values())
        for command in function.code
    ]
    lifting = [(c, c.value) for c in code if isinstance(c, Assign) and isinstance(c.value, Enclosing)]
    if lifting and not any(_has_bounds(value) for command in code for value in command.reads()):
        for command, conversion in lifting:
            command.value = conversion.operand


def _has_bounds(value: Expression) -> bool:
    return isinstance(value, Bounded) or any(_has_bounds(operand) for operand in value.operands())
