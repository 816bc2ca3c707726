"""Finds the expressions that tree-sitter reads otherwise than Java does, so that they can be bracketed.

It may take `(a) - b` for a cast, where Java allows a sign only after a cast to a primitive type. And it takes
`-a++` and `(int) a++` for increments of `-a` and of `(int) a`.
"""

from __future__ import annotations

from tree_sitter import Node

from heapwright.frontends.java.nodes import child, parts

_PRIMITIVE = ("integral_type", "floating_point_type", "boolean_type")


def brackets_needed(node: Node) -> list[tuple[int, bytes]]:
    """For a cast or an increment: what to insert, and before which bytes."""
    if node.type == "cast_expression":
        if child(node, "type").type in _PRIMITIVE or (child(node, "value").text or b"")[:1] not in (
            b"+",
            b"-",
        ):
            return []
        closing = next(part for part in node.children if part.type == ")")
        return [(node.start_byte, b"("), (closing.end_byte, b")")]
    first = operand = node.children[0]
    while operand.type in ("cast_expression", "unary_expression"):
        operand = parts(operand)[-1]
    return [] if operand == first else [(operand.start_byte, b"("), (node.end_byte, b")")]


def inserted(source: bytes, brackets: list[tuple[int, bytes]]) -> tuple[bytes, list[int]]:
    """The new source, and the offsets in it of what was inserted."""
    pieces, offsets, done = [], [], 0
    for count, (offset, bracket) in enumerate(sorted(brackets)):
        pieces += [source[done:offset], bracket]
        offsets.append(offset + count)
        done = offset
    return b"".join(pieces) + source[done:], offsets
