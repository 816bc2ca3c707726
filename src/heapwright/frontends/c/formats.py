"""Direct calls of the `printf` and `scanf` families whose format is a literal.

Most output is of this kind, and nobody asks whether it worked. If the format fits its arguments, such a call
is only the checks of its strings and its stream: no model is parsed, and every engine can follow it. Any
other call goes to its model, which reads the format as it runs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.forms.commands import Intrinsic
from heapwright.forms.expressions import Constant, Expression
from heapwright.forms.types import FLOAT, INT, INTEGER, NOTHING, POINTER, Type
from heapwright.frontends.builder import cast
from heapwright.frontends.c import streams, tree
from heapwright.frontends.c.places import NO_VALUE

if TYPE_CHECKING:
    from heapwright.frontends.c.invocation import Invocation
    from heapwright.frontends.c.tree import Node

#: What each parameter is: a stream, a format, a string, or a number. Without a stream, `stdout` is meant.
_WRITERS = {
    "printf": "f",
    "fprintf": "Sf",
    "__printf_chk": "nf",
    "__fprintf_chk": "Snf",
    "puts": "s",
    "fputs": "sS",
    "putchar": "n",
    "fputc": "nS",
    "putc": "nS",
}
#: The models that make no case split for a result, each with the number of pointers that it starts with.
_UNHEEDED = {
    "printf": ("__printf_unheeded", 1),
    "vprintf": ("__vprintf_unheeded", 1),
    "fprintf": ("__fprintf_unheeded", 2),
    "vfprintf": ("__vfprintf_unheeded", 2),
    "fwrite": ("__fwrite_unheeded", 1),
}
_SCANNERS = {"scanf": 0, "fscanf": 1, "sscanf": 1}

#: A string that a call reads: its index among the arguments, and the most bytes that are read, or -1.
_Read = tuple[int, int]


def lower(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression | None:
    """The value of a call of the function `name`, or None if its model is to be called."""
    if name in _SCANNERS:
        _check_targets(lowering, name, node, arguments[_SCANNERS[name] :])
    if lowering.discarded is not node or lowering.function.is_model:
        return None
    if name == "fflush" and len(arguments) == 1 and (number := streams.number_of(lowering, arguments[0])):
        streams.mark(lowering, name, number, node)
        return NO_VALUE
    roles = _WRITERS.get(name.removesuffix("_unlocked"), "")
    reads = _reads(lowering, roles, arguments) if roles and len(arguments) >= len(roles) else None
    if reads is not None:
        _write(lowering, name, node, arguments, roles.find("S"), reads)
    elif name in _UNHEEDED and _are_pointers(lowering, arguments, _UNHEEDED[name][1]):
        values = lowering.arguments(arguments)
        streams.mark(lowering, name, 0, node)
        lowering.model_call(_UNHEEDED[name][0], values, NOTHING, node)
    else:
        return None
    return NO_VALUE


def _are_pointers(lowering: Invocation, arguments: list[Node], count: int) -> bool:
    return [lowering.type_of(argument).kind for argument in arguments[:count]] == [POINTER] * count


def _write(
    lowering: Invocation, name: str, node: Node, arguments: list[Node], stream: int, reads: list[_Read]
) -> None:
    number = streams.number_of(lowering, arguments[stream]) if stream >= 0 else streams.OUTPUT
    needed = [
        index
        for index, argument in enumerate(arguments)
        if lowering.string(argument.core()) is None and not (number and index == stream)
    ]
    values = dict(zip(needed, lowering.arguments([arguments[index] for index in needed]), strict=True))
    streams.mark(lowering, name, number, node)
    for index, most in reads:
        if index in values:
            limit = cast(Constant(most, INT), lowering.types.size)
            lowering.emit(Intrinsic(None, "terminated", [values[index], limit]), lowering.at(node))
    if not number:
        lowering.model_call(streams.WRITE, [values[stream]], NOTHING, node)


def _literal(lowering: Invocation, argument: Node) -> str | None:
    text = lowering.string(argument.core())
    return None if text is None else text[: text.index(0)].decode("latin-1")


def _reads(lowering: Invocation, roles: str, arguments: list[Node]) -> list[_Read] | None:
    """None unless the arguments are known to fit, and the call stores nothing."""
    types = [lowering.type_of(argument) for argument in arguments]
    if any(
        type.kind != (INTEGER if role == "n" else POINTER) for role, type in zip(roles, types, strict=False)
    ):
        return None
    if "S" in roles and _literal(lowering, arguments[roles.index("S")]) is not None:
        return None
    if "f" not in roles:
        return [(index, -1) for index, role in enumerate(roles) if role == "s"]
    text = _literal(lowering, arguments[len(roles) - 1])
    if text is None:
        return None
    reads = _formatted(lowering, text, types[len(roles) :]) if "%" in text else []
    return None if reads is None else [(len(roles) + index, most) for index, most in reads]


def _formatted(lowering: Invocation, text: str, types: list[Type]) -> list[_Read] | None:
    from heapwright.forms import formats

    try:
        conversions = [part for part in formats.printed(text) if not isinstance(part, str)]
    except formats.BadFormat:
        return None
    is_lenient = lowering.linker.rules.checks.is_competition
    for conversion in conversions:
        for index, kind, size in conversion.printed_arguments(lowering.types.pointer_size):
            if index >= len(types) or types[index].is_aggregate:
                return None
            is_harmless = is_lenient and formats.is_harmless(kind, types[index].kind, conversion)
            if (types[index].kind, types[index].size) != (kind, size) and not is_harmless:
                return None
    strings = [conversion for conversion in conversions if conversion.letter in "sSn"]
    if any(
        each.is_wide or each.letter == "n" or each.precision_argument != formats.ABSENT for each in strings
    ):
        return None
    return [(conversion.argument, conversion.precision) for conversion in strings]


def _check_targets(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> None:
    """A model sees only that an argument is a pointer. Here it is known to what."""
    from heapwright.forms import formats

    try:
        directives = formats.scanned(_literal(lowering, arguments[0]) or "") if arguments else ()
    except formats.BadFormat:
        return
    for directive in directives:
        if not 0 <= directive.argument < len(arguments) - 1 or directive.letter in "csCS[p":
            continue
        argument = arguments[1 + directive.argument]
        target = lowering.type_of(argument).target or NOTHING
        kind = FLOAT if directive.letter in formats.REALS else INTEGER
        is_number = target.kind in (INTEGER, FLOAT) and (
            target.size > 1 or _is_one_scalar(lowering, argument)
        )
        if is_number and (target.kind, target.size) != (
            kind,
            directive.scanned_size(lowering.types.pointer_size),
        ):
            message = f"{{}} passes a pointer to `{target}` for {formats.quoted(directive)}"
            streams.mark(lowering, name, 0, node)
            lowering.undefined("invalid-deref", message, lowering.at(node))


def _is_one_scalar(lowering: Invocation, argument: Node) -> bool:
    """As in `&s.flag`. Any other pointer to bytes may stand for any object."""
    core = argument.core()
    return (
        core.operator == "&"
        and core.children[0].bare().kind in (tree.MEMBER, tree.NAME)
        and lowering.types.of(core.children[0].cursor).size == 1
    )
