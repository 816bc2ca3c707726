"""A Chalice program as the parser hands it on: names are not resolved and nothing is typed yet."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import Span, Type, Variable
from heapwright.frontends.encoding import excerpt

#: A class or a channel is a `Type` of its name; `token<C.m>` has the types `C` and `m` as arguments.
INT, BOOL, STRING, NULL, LEVEL = Type("int"), Type("bool"), Type("string"), Type("null"), Type("lock level")


class Node(NamedTuple):
    """An expression or a statement. `op` is its operator or its keyword; the parser shows the operands."""

    op: str
    span: Span
    args: tuple[Node, ...] = ()
    name: str = ""
    type: Type | None = None
    bound: tuple[Variable, ...] = ()

    def spelling(self) -> str:
        return "this" if self.op == "this" else excerpt(self.span)

    def walk(self) -> list[Node]:
        nodes = [self]
        for node in nodes:
            nodes.extend(node.args)
        return nodes


class Member(NamedTuple):
    kind: str  #: field, tracked (a field with back pointers), method, function, or predicate
    name: str
    span: Span
    type: Type = BOOL
    parameters: tuple[Variable, ...] = ()
    results: tuple[Variable, ...] = ()
    requires: tuple[Node, ...] = ()
    ensures: tuple[Node, ...] = ()
    lockchange: tuple[Node, ...] = ()
    body: Node | None = None


class Class(NamedTuple):
    """A class, or a channel type: its `invariants` then speak of the `parameters` of a message."""

    name: str
    span: Span
    members: dict[str, Member]
    invariants: list[Node]
    parameters: tuple[Variable, ...] = ()
    is_channel: bool = False


class Program(NamedTuple):
    classes: dict[str, Class]
    has_locks: bool  #: whether anything depends on the locks that a thread holds
    has_credits: bool
