"""Reads tree-sitter's syntax nodes."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [part for part in node.named_children if not part.is_extra] if node else []


def child(node: Node, field: str) -> Node:
    """A child that the grammar guarantees."""
    found = node.child_by_field_name(field)
    assert found is not None, f"{node.type} has no {field}"
    return found


def children(node: Node, field: str) -> list[Node]:
    return [part for part in node.children_by_field_name(field) if part.is_named and not part.is_extra]


def of_kind(node: Node | None, *kinds: str) -> list[Node]:
    return [part for part in parts(node) if part.type in kinds]


def type_parameters(node: Node | None) -> list[Node]:
    return [part for group in of_kind(node, "type_parameters") for part in of_kind(group, "type_parameter")]


def text(node: Node) -> str:
    return (node.text or b"").decode()


def name_of(node: Node) -> str:
    return text(child(node, "name"))


def modifiers(node: Node) -> set[str]:
    return {word.type for group in of_kind(node, "modifiers") for word in group.children}


def bare(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


def descendants(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def operator_of(node: Node) -> str:
    operator = node.child_by_field_name("operator")
    return operator.type if operator else ""


def parameter_name(parameter: Node) -> str:
    """Of a method, a lambda or a `catch`."""
    if parameter.type == "identifier":
        return text(parameter)
    is_spread = parameter.type == "spread_parameter"
    return name_of(of_kind(parameter, "variable_declarator")[0] if is_spread else parameter)


def parameters_of(node: Node | None) -> list[Node]:
    """Of a method, a lambda or a record."""
    listed = node.child_by_field_name("parameters") if node else None
    if listed is not None and listed.type == "identifier":
        return [listed]
    return of_kind(listed, "formal_parameter", "spread_parameter", "identifier")


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte < outer.end_byte


def dotted_name(node: Node) -> str:
    """Of a name or a type, without type arguments and annotations. Empty for any other expression."""
    if node.type in ("identifier", "type_identifier"):
        return text(node)
    if node.type not in ("field_access", "scoped_identifier", "scoped_type_identifier", "generic_type"):
        return ""
    skipped = ("type_arguments", "annotation", "marker_annotation")
    words = [dotted_name(part) for part in parts(node) if part.type not in skipped]
    return ".".join(words) if all(words) else ""
