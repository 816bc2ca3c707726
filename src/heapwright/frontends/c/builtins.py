"""GCC's built-ins that are no function of the C library."""

from __future__ import annotations

from heapwright.forms.commands import Stop
from heapwright.forms.expressions import (
    Constant,
    Expression,
)
from heapwright.forms.types import INT
from heapwright.frontends.c import clang
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.places import NO_VALUE
from heapwright.frontends.c.tree import Node


def lower(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression | None:
    """The value of a call of the function `name`, or None if it is none of these."""
    if name == "__builtin_expect":
        return lowering.arguments(arguments)[0]
    if name == "__builtin_trap":
        lowering.end(Stop("abort"), lowering.at(node))
        return NO_VALUE
    if name == "__builtin_constant_p":
        return Constant(int(clang.integer(arguments[0].cursor) is not None), INT)
    if name in ("__builtin_va_start", "__builtin_c23_va_start"):
        return lowering.start_arguments(arguments[0], node)
    if name == "__builtin_va_end":
        return lowering.end_arguments(arguments[0], node)
    if name == "__builtin_va_copy":
        return lowering.copy_arguments(arguments[0], arguments[1], node)
    return None
