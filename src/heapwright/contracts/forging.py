"""A pointer that is put together from numbers is any number to a prover, which `\\nodes` does not follow.

That is safe for a dereference or a leak, where it raises an alarm, but not for a claim on every cell.
"""

from __future__ import annotations

from heapwright.analysis.scalars import uncast
from heapwright.forms.commands import Command, Store
from heapwright.forms.expressions import Cast, Constant
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function
from heapwright.forms.types import POINTER


def forges_pointers(functions: list[Function]) -> bool:
    return any(_casts_to_pointer(c) or _writes_part_of_pointer(c) for f in functions for c in f.code)


def _casts_to_pointer(command: Command) -> bool:
    return any(
        isinstance(cast, Cast)
        and cast.type.kind == POINTER != cast.operand.type.kind
        and not isinstance(uncast(cast), Constant)
        for cast in expressions_of(command)
    )


def _writes_part_of_pointer(command: Command) -> bool:
    """Through another member of a union, or byte by byte."""
    if (
        not isinstance(command, Store)
        or command.type.kind == POINTER
        or isinstance(uncast(command.value), Constant)
    ):
        return False
    if command.owner is None:
        return command.type.size == 1
    start, end = command.offset, command.offset + command.type.size
    return any(
        f.type.kind == POINTER and start - f.type.size < f.offset < end for f in command.owner.scalars()
    )
