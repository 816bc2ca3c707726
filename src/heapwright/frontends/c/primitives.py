"""Lowers the verifier's own functions: SV-COMP's, and those of `libc/heapwright.h`, which models use."""

from __future__ import annotations

from heapwright.forms.commands import (
    LIBRARY,
    LONGEST_INPUT,
    Allocate,
    Bulk,
    Calculate,
    Fail,
    Input,
    Intrinsic,
    Stop,
    Unmodelled,
)
from heapwright.forms.expressions import Expression
from heapwright.forms.types import FLOAT, VOID
from heapwright.frontends.builder import Label
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.places import NO_VALUE
from heapwright.frontends.c.tree import Node

_PREFIX = "__heapwright_"
_INPUTS = ("__VERIFIER_nondet_", _PREFIX + "input_")
_TESTS = ("__VERIFIER_assume", "__VERIFIER_assert", "assert")
_LIMITED_INPUT = "no string or input is longer than 2^29 bytes"


def lower(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression | None:
    """The value of a call of the function `name`, which has no body, or None if it is none of these."""
    position = lowering.at(node)
    if name.startswith(_INPUTS):
        lowering.arguments(arguments)
        type = lowering.type_of(node)
        if type.is_aggregate or type.kind == VOID:
            return lowering.unmodelled(f"an input of the type `{type}`", node)
        result = lowering.temporary(type)
        lowering.emit(Input(result, "" if type.kind == FLOAT else name), position)
        return result
    if name in _TESTS and len(arguments) == 1:
        holds, fails = Label(), Label()
        lowering.condition(arguments[0], holds, fails)
        lowering.place(fails)
        lowering.end(Stop("assume") if name == _TESTS[0] else failed_assertion(lowering, ""), position)
        lowering.place(holds)
        return NO_VALUE
    if name in ("reach_error", "__VERIFIER_error"):  # The property is about something else.
        lowering.arguments(arguments)
        lowering.end(Stop("abort"), position)
        return NO_VALUE
    if name.startswith(_PREFIX) and lowering.function.is_model:
        return _primitive(lowering, name.removeprefix(_PREFIX), node, arguments)
    return None


def failed_assertion(lowering: Invocation, claim: str) -> Fail | Stop:
    """Without a `claim`, the message quotes the source text."""
    if not lowering.linker.rules.asserts:
        return Stop("abort")
    return Fail("assertion", f"the assertion {claim.replace('{}', '{{}}') or '{}'} fails")


def longest_input(lowering: Invocation) -> Expression:
    if lowering.linker.rules.checks.is_competition:
        return lowering.size(lowering.types.difference.highest - 1)
    lowering.linker.assume(_LIMITED_INPUT)
    return lowering.size(LONGEST_INPUT)


def _literal(lowering: Invocation, argument: Node) -> str:
    text = lowering.string(argument.core())
    assert text is not None
    return text[:-1].decode()


def _primitive(lowering: Invocation, operation: str, node: Node, arguments: list[Node]) -> Expression:
    position, type = lowering.at(node), lowering.type_of(node)
    if operation in ("fault", "unmodelled", "assumes"):
        texts = [_literal(lowering, argument) for argument in arguments]
        if operation == "assumes":
            lowering.linker.assume(texts[0])
        else:
            lowering.end(Fail(*texts) if operation == "fault" else Unmodelled(*texts), position)
        return NO_VALUE
    if operation == "longest":
        return longest_input(lowering)
    result = lowering.temporary(type)
    if operation in ("text", "texts", "short_text", "between"):
        values = [longest_input(lowering)] if operation in ("text", "texts") else []
        values += lowering.arguments(arguments[1:])
        source = _literal(lowering, arguments[0])
        lowering.emit(Intrinsic(result, operation.removeprefix("short_"), values, source), position)
        return result
    values = lowering.arguments(arguments)
    if operation == "any":
        lowering.emit(Input(result, ""), position)
    elif operation == "extent":
        lowering.emit(Bulk(operation, values, result), position)
    elif operation in ("object", "buffer"):
        allocation = lowering.emit(Allocate(result, values[0], LIBRARY, None), position)
        allocation.zeroed, allocation.is_open = True, operation == "buffer"
    elif operation.startswith("float_"):
        name = operation.removeprefix("float_").rstrip("0123456789")
        lowering.emit(Calculate(result, name, values), position)
    else:
        lowering.emit(Intrinsic(None if type.kind == VOID else result, operation, values), position)
    return NO_VALUE if type.kind == VOID else result
