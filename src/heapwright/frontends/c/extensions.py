"""Lowers the rare expressions, which look like calls of built-ins and are not. It is imported on demand."""

from __future__ import annotations

from functools import partial

from heapwright.forms.expressions import Expression
from heapwright.forms.types import NOTHING
from heapwright.frontends.builder import binary, cast
from heapwright.frontends.c import atomics, clang, internals, kinds, lanes, tree, variadics
from heapwright.frontends.c.operands import OperandLowering
from heapwright.frontends.c.tree import Node


def value(lowering: OperandLowering, node: Node) -> Expression:
    lower = lanes.imaginary if node.kind == tree.IMAGINARY_LITERAL else _FORMS.get(node.form)
    return lowering.unmodelled(kinds.describe(node), node) if lower is None else lower(lowering, node)


def _offset(lowering: OperandLowering, node: Node) -> Expression:
    """`offsetof`, whose subscripts need not be constant."""
    start = next(index for index, part in enumerate(node.children) if part.kind == tree.MEMBER_DESIGNATOR)
    steps, size = node.children[start:], lowering.types.size
    thunks = [partial(lowering.value, step) for step in steps if step.is_expression]
    indices = iter(lowering.unsequenced([*thunks], lowering.at(node)) if thunks else ())
    offset: Expression = lowering.size(0)
    type = NOTHING
    for step in steps:
        if step.is_expression:
            type = type.target or NOTHING
            part = binary("*", cast(next(indices), size), lowering.size(type.size), size)
        else:
            field = clang.referenced(step.cursor)
            type, part = lowering.types.of(field), lowering.size(clang.field_offset(field) // 8)
        offset = binary("+", offset, part, size)
    return offset


_FORMS = {
    internals.VA_ARG: variadics.next_argument,
    internals.OFFSETOF: _offset,
    internals.ATOMIC: atomics.expression,
    internals.SHUFFLE: lanes.shuffle,
    internals.CONVERT_VECTOR: lanes.convert_each,
}
