"""Types the built-in functions and predicates of ACSL whose arguments are plain terms."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.forms.logic import CURRENT, NUMBER, SET, TRUTH, At, Let, Literal, Operation, Term, Variable
from heapwright.forms.types import FUNCTION, INTEGER
from heapwright.frontends.acsl.library import Library
from heapwright.frontends.acsl.rules import (
    NIL,
    ZERO,
    Mistyped,
    Rules,
    Unsupported,
    connect,
    element_of,
    is_list,
    number,
    set_of,
)

#: Those that read the state of allocation, at the present label or at one that they are given.
STATEFUL = ("valid", "valid_read", "cell", "initialized", "block_length", "freeable", "allocable")
ON_LISTS = ("Cons", "concat", "repeat", "length", "nth")


def on_memory(rules: Rules, name: str, arguments: list[Term]) -> Term | None:
    """None if it is no such function, or takes another number of arguments."""
    if name == "separated" and len(arguments) > 1:
        return Operation(name, [rules.pointer(argument) for argument in arguments], TRUTH)
    if name not in (*STATEFUL, "nodes", "base_addr", "offset", "valid_function") or len(arguments) != 1:
        return None
    pointer = rules.pointer(arguments[0])
    type = element_of(pointer.type)
    if name in ("valid", "valid_read", "cell"):
        return Operation(name, [pointer], TRUTH)
    if name == "initialized":
        return connect("&&", [Operation(each, [pointer], TRUTH) for each in ("valid_read", name)])
    if name in ("nodes", "base_addr"):
        return Operation(name, [pointer], set_of(type) if name == "nodes" else type)
    if pointer.type.kind == SET:
        raise Unsupported(f"`\\{name}` of a set")
    if name == "valid_function":
        if type.target is None or type.target.kind != FUNCTION:
            raise Mistyped(f"expected a pointer to a function, found a `{type}`")
        return Operation("callable", [pointer], TRUTH)
    return Operation(name, [pointer], NUMBER if name in ("offset", "block_length") else TRUTH)


def at_label(pointer: Term, label: str, claim: Callable[[Term], Term]) -> Term:
    """What holds in another state of a pointer that is computed in this one."""
    if pointer.type.kind == SET:
        raise Unsupported("a label on a predicate of a set")
    variable = Variable("address", pointer.type)
    return Let(variable, pointer, At(claim(variable), label) if label != CURRENT else claim(variable))


def fresh(rules: Rules, pointer: Term, size: Term, labels: list[str]) -> Term:
    """A block of this size that was not allocated at the first label, and is at the second."""
    pointer, before, after = rules.pointer(pointer), *labels
    length = at_label(pointer, after, lambda address: Operation("block_length", [address], NUMBER))
    claims = [
        at_label(pointer, before, lambda address: Operation("allocable", [address], TRUTH)),
        at_label(pointer, after, lambda address: Operation("freeable", [address], TRUTH)),
        rules.compare("==", length, size),
    ]
    return connect("&&", claims)


def on_lists(rules: Rules, library: Library, name: str, arguments: list[Term]) -> Term:
    """`name` is one of `ON_LISTS`, or `same`. The first list that is not `\\Nil` tells the type."""
    lists = arguments[1:] if name == "Cons" else arguments
    type = next((each.type for each in lists if is_list(each.type) and each.type is not NIL), None)
    if type is None:
        type = library.list_of(arguments[0].type if name == "Cons" and arguments else NUMBER)
    if name == "concat" and len(arguments) > 2:
        arguments = [arguments[0], on_lists(rules, library, name, arguments[1:])]
    return rules.apply(library.on_lists(name.lower(), type), [CURRENT], arguments)


def list_of(rules: Rules, library: Library, elements: list[Term]) -> Term:
    """`[| a, b |]`. Numbers of different types make a list of `integer`."""
    if not elements:
        return Literal(0, NIL)
    variables = [each.type for each in elements if not isinstance(each, Literal)] or [elements[0].type]
    is_mixed = any(type.name != variables[0].name for type in variables)
    if variables[0].kind == INTEGER and variables[0].size:
        literals = (each.value for each in elements if isinstance(each, Literal))
        is_mixed |= not all(variables[0].lowest <= value <= variables[0].highest for value in literals)
    found: Term = Literal(0, library.list_of(NUMBER if is_mixed else variables[0]))
    for element in reversed(elements):
        found = on_lists(rules, library, "Cons", [element, found])
    return found


def on_numbers(name: str, arguments: list[Term]) -> Term | None:
    if (name, len(arguments)) in (("min", 2), ("max", 2), ("abs", 1)):
        return Operation(name, [number(argument) for argument in arguments], NUMBER)
    if (name, len(arguments)) in (("is_nil", 1), ("is_identical", 2)) and all(
        is_list(argument.type) for argument in arguments
    ):  # The theory of lists needs an equality that is not `same`.
        return Operation("==", [*arguments, ZERO][:2], TRUTH)
    return None
