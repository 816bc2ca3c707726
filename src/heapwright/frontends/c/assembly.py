"""Inline assembly that does nothing itself: a barrier for the compiler, whose operands still count."""

from __future__ import annotations

from functools import partial

from heapwright.forms.expressions import Expression
from heapwright.forms.types import FLOAT, Type
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.expressions import ExpressionLowering
from heapwright.frontends.c.lvalues import is_place
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node

#: Instructions that change no register and no memory.
_IDLE = ("", "nop", "pause", "yield", "mfence", "lfence", "sfence")
_MEMORY = set("moV<>Q")


def lower(lowering: ExpressionLowering, node: Node) -> None:
    template, outputs, inputs = clang.assembly(node.cursor)
    operands = [part for part in node.children if part.is_expression]
    if template.strip() not in _IDLE or len(operands) != len(outputs) + len(inputs):
        lowering.unmodelled("inline assembly", node)
        return
    thunks = [
        partial(_operand, lowering, part, text) for part, text in zip(operands, outputs + inputs, strict=True)
    ]
    results = lowering.unsequenced([*thunks], lowering.at(node)) if thunks else []
    given = dict(zip(inputs, results[len(outputs) :], strict=True))
    for number, (constraint, operand, place) in enumerate(zip(outputs, operands, results, strict=False)):
        assert isinstance(place, Place)
        if not _is_in_memory(constraint):
            value = lowering.read(place, operand) if "+" in constraint else given.get(str(number))
            lowering.write(place, _output(lowering, value, place.type, operand), operand)


def _output(
    lowering: ExpressionLowering, value: Place | Expression | None, type: Type, node: Node
) -> Expression:
    """What a register holds that was given this value, or none. Its upper bits are not known."""
    if type.is_aggregate:
        return lowering.unmodelled("a struct as the output of inline assembly", node)
    if not isinstance(value, Expression) or value.type.size < type.size:
        return lowering.opaque(type, node)
    is_alike = value.type is type or FLOAT not in (value.type.kind, type.kind)
    return lowering.convert(value, type, node) if is_alike else lowering.opaque(type, node)


def _is_in_memory(constraint: str) -> bool:
    return set(constraint.lstrip("=+&%")) <= _MEMORY


def _operand(lowering: ExpressionLowering, node: Node, constraint: str) -> Place | Expression:
    """An input in memory is passed by its address, and so is not read."""
    is_object = is_place(node.bare()) or node.bare().kind == tree.NAME
    if constraint[0] in "=+" or (is_object and _is_in_memory(constraint)):
        return lowering.place_of(node)
    return lowering.snapshot(lowering.held(node), lowering.at(node))
