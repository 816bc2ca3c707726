"""The functions of the C library that are commands of the heap program."""

from __future__ import annotations

from heapwright.forms.commands import HEAP, Allocate, Bulk, Free, Stop, Unmodelled
from heapwright.forms.expressions import (
    Binary,
    Constant,
    Expression,
    Overflows,
    Register,
)
from heapwright.forms.types import INT, INTEGER, NOTHING, VOID
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.c.error_number import ENOMEM
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.places import NO_VALUE
from heapwright.frontends.c.primitives import failed_assertion
from heapwright.frontends.c.registry import refusal
from heapwright.frontends.c.tree import Node

_STOPS = {"abort": "abort", "exit": "exit", "_exit": "exit", "_Exit": "exit"}
_ASSERTS = ("__assert_fail", "__assert_perror_fail", "__assert", "__assert_rtn", "__assert_func")
_BULK = {"memcpy": "copy", "memmove": "move", "memset": "fill"}
_ARITY = {"malloc": 1, "calloc": 2, "alloca": 1, "free": 1, **dict.fromkeys(_BULK, 3)}
_SETS_ERRNO = {"__set_errno": True, "__may_set_errno": False}


def lower(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression | None:
    """The value of a call of the function `name`, or None if it is none of these."""
    position, errno = lowering.at(node), lowering.linker.models.errno
    if _ARITY.get(name) == len(arguments):
        return _memory(lowering, name, node, lowering.arguments(arguments))
    if name in ("__errno_location", "__error") and not arguments:
        return errno.address(lowering.linker.anonymous)
    if name == "strerror_r" and lowering.type_of(node).kind == INTEGER:  # POSIX's, and not GNU's.
        return lowering.model_call("__xpg_strerror_r", lowering.arguments(arguments), INT, node)
    if name in _SETS_ERRNO and lowering.function.is_model:
        errno.assign(lowering, lowering.value(arguments[0]), _SETS_ERRNO[name], position)
    elif name in _ASSERTS:
        text = lowering.string(arguments[0].core()) if arguments and name == _ASSERTS[0] else None
        claim = f"`{text[:-1].decode(errors='replace')}`" if text else ""
        lowering.end(failed_assertion(lowering, claim), position)
    elif name in _STOPS:
        lowering.arguments(arguments)
        stop = Stop(_STOPS[name])
        lowering.end(stop, position)
        if name == "exit":
            lowering.linker.exits.append((lowering.function, stop))
    elif reason := refusal(name):
        lowering.arguments(arguments)
        lowering.end(Unmodelled(reason), position)
        return NO_VALUE if lowering.type_of(node).kind == VOID else lowering.temporary(lowering.type_of(node))
    else:
        from heapwright.frontends.c import real_macros

        return real_macros.lower(lowering, name, node, arguments)
    return NO_VALUE


def _memory(lowering: Invocation, name: str, node: Node, values: list[Expression]) -> Expression:
    size_type = lowering.types.size
    if name == "free":
        lowering.emit(Free(values[0]), lowering.at(node))
        return NO_VALUE
    if name in _BULK:
        command = Bulk(_BULK[name], [values[0], values[1], cast(values[2], size_type)])
        lowering.emit(command, lowering.at(node)).is_call = not lowering.linker.rules.checks.is_competition
        return values[0]
    result = lowering.temporary(lowering.types.pointer_to(NOTHING))
    size = cast(values[0], size_type)
    if name == "alloca":
        return lowering.alloca(size, node)
    if name == "calloc":
        count, size = size, cast(values[1], size_type)
        if (
            not (isinstance(count, Constant) and isinstance(size, Constant))
            or count.value * size.value > size_type.highest
        ):
            return _checked_calloc(lowering, result, Binary("*", count, size, size_type), node)
        size = binary("*", count, size, size_type)
    _allocate(lowering, name, result, size, node)
    return result


def _checked_calloc(lowering: Invocation, result: Register, size: Binary, node: Node) -> Expression:
    too_large, fits, done = Label(), Label(), Label()
    lowering.branch(Overflows(size), too_large, fits, lowering.at(node))
    lowering.place(too_large)
    if not lowering.linker.rules.malloc_fails:
        lowering.end(Stop("assume"), lowering.at(node))
    lowering.assign(result, Constant(0, result.type), lowering.at(node))
    lowering.linker.models.errno.assign(lowering, Constant(ENOMEM, INT), True, lowering.at(node))
    lowering.jump(done)
    lowering.place(fits)
    _allocate(lowering, "calloc", result, size, node)
    lowering.place(done)
    return result


def _allocate(lowering: Invocation, name: str, result: Register, size: Expression, node: Node) -> None:
    command = lowering.emit(Allocate(result, size, HEAP, None), lowering.at(node))
    command.zeroed, command.may_fail = name == "calloc", lowering.linker.rules.malloc_fails
    if not command.may_fail:
        lowering.linker.assume("malloc never fails")
