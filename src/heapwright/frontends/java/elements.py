"""Lowers what the code may ask about an element: an object that a client of a library supplies.

In a proof, one global object, a token, stands for all elements, so that they are values and no part of any
shape. A token may or may not be the same as any object, itself too, and it may have any class. The token of
a class stands for the objects that do not have that class: it is what `equals` gets besides its own kind.
"""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.expressions import Choice
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import Class
from heapwright.frontends.java.values import Value, ValueLowering, compare


def may_be_token(code: ValueLowering, value: Value) -> bool:
    element, cls = code.linker.clients and code.linker.clients.element, value.type.cls
    if element is None or cls is None or code.is_own_or_new(value):
        return False
    return cls.node is None or cls in code.types.ancestors(element)


def may_be_stand_in(code: ValueLowering, value: Value, cls: Class, is_expected: bool) -> bool:
    """Whether a test for `cls` may ask for the class of a client's collection or text, which is not known."""
    clients, types, known = code.linker.clients, code.types, value.type.cls
    if clients is None or known is None or code.function.is_model or code.is_own_or_new(value):
        return False
    if cls in types.ancestors(known):
        return False
    if known is types.object:
        return not is_expected and cls.unit.is_model and not clients.narrowed.isdisjoint(types.ancestors(cls))
    return any(known in types.ancestors(interface) for interface in clients.narrowed)


def compare_tokens(code: ValueLowering, one: Value, other: Value, yes: Label, no: Label, node: Node) -> None:
    """Goes on unless one is a token and the other is an object."""
    unsure, plain = Label(), Label()
    for side in (one, other):
        code.unless(compare("!=", side.expression, 0), plain, node)
    for side in (side for side in (one, other) if may_be_token(code, side)):
        for token in code.linker.tokens.values():
            code.unless(compare("!=", side.expression, token), unsure, node)
    code.jump(plain)
    code.place(unsure)
    code.branch(Choice("client"), yes, no, code.at(node))
    code.place(plain)


def classify_tokens(
    code: ValueLowering, value: Value, cls: Class, no: Label, is_expected: bool, node: Node
) -> None:
    """Adds the answer that a token's tag does not give. A cast `is_expected` to hold where the tag does."""
    assert code.linker.clients is not None and code.linker.clients.element is not None
    fits = cls in code.types.ancestors(code.linker.clients.element)
    if fits and (is_expected or code.types.is_subtype(value.type, cls.type)):
        return
    for excluded, token in code.linker.tokens.items():
        if excluded is not cls:
            done, other = Label(), Label()
            code.unless(compare("==", value.expression, token), done, node)
            code.branch(Choice("client"), done, no if fits else other, code.at(node))
            code.place(other)
            code.unmodelled(f"a client's object that is a `{cls.name}`", node)
            code.place(done)
