"""The `printf` and `scanf` families."""

from __future__ import annotations

import re

from heapwright.forms.commands import Input
from heapwright.forms.expressions import (
    Choice,
    Constant,
    Expression,
)
from heapwright.forms.types import INT, NOTHING
from heapwright.frontends.builder import Label, cast
from heapwright.frontends.c import tree
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.lvalues import STREAMS
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node

_FORMAT_INDEX = {"printf": 0, "fprintf": 1}
_SCANNED = "scanf"


def lower(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression | None:
    """The value of a call of the function `name`, or None if it is none of these."""
    if name in _FORMAT_INDEX and len(arguments) > _FORMAT_INDEX[name]:
        return _print(lowering, node, arguments, _FORMAT_INDEX[name])
    return _scan(lowering, node, arguments) if name == "scanf" and arguments else None


def _print(lowering: Invocation, node: Node, arguments: list[Node], index: int) -> Expression:
    """Reads each string that the format prints."""
    literal = arguments[index].core()
    text = lowering.string(literal) if literal.kind == tree.STRING_LITERAL else None
    if text is None:
        return lowering.unmodelled("a format that is no string literal", node)
    values = lowering.arguments([*arguments[:index], *arguments[index + 1 :]])
    if index and not (isinstance(values[0], Constant) and 0 < values[0].value <= len(STREAMS)):
        lowering.model_call("fputc", [NO_VALUE, values[0]], NOTHING, node)
    values = values[index:]
    pattern = r"%[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?([hlqjztL]*)(.)"
    for width, precision, length, letter in re.findall(pattern, text[:-1].decode("latin-1")):
        needed = (letter not in "%m") + (width == "*") + (precision == "*")
        if letter in "n$S" or (letter == "s" and length) or needed > len(values):
            return lowering.unmodelled(f"the conversion `%{length}{letter}` with these arguments", node)
        taken, values = values[:needed], values[needed:]
        if letter == "s":
            limit = taken[-2] if precision == "*" else Constant(int(precision or -1), INT)
            lowering.model_call("strnlen", [taken[-1], cast(limit, lowering.types.size)], NOTHING, node)
    return lowering.opaque(lowering.type_of(node), node)


def _scan(lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    """Reads whole numbers. Each conversion may fail, and the first may meet the end of the input."""
    literal = arguments[0].core()
    text = lowering.string(literal) if literal.kind == tree.STRING_LITERAL else None
    lengths = re.findall(rb"%(l?)[du]", text or b"")
    places = [lowering.type_of(argument).target or NOTHING for argument in arguments[1:]]
    sizes = [lowering.types.size.size if length else INT.size for length in lengths]
    if text is None or text.count(b"%") != len(lengths) or [type.size for type in places] != sizes:
        return lowering.unmodelled("`scanf` of anything but `%d`, `%u`, `%ld` and `%lu`", node)
    pointers, position = lowering.arguments(arguments[1:]), lowering.at(node)
    count, done = lowering.temporary(INT), Label()
    for number in range(-1, len(places)):
        lowering.assign(count, Constant(number, INT), position)
        more = Label()
        lowering.branch(Choice(_SCANNED), more, done, position)
        lowering.place(more)
        if number >= 0:
            value = lowering.temporary(places[number])
            lowering.emit(Input(value, _SCANNED), position)
            lowering.write(Place(places[number], pointers[number]), value, arguments[number + 1])
    lowering.assign(count, Constant(len(places), INT), position)
    lowering.place(done)
    return count
