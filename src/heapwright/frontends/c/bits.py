"""The built-ins that count, find and move the bits of an integer."""

from __future__ import annotations

from heapwright.forms.expressions import Constant, Expression, Register
from heapwright.forms.types import INT, INTEGER
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import integer_type

#: The operation of each built-in, by its name without the prefix.
NAMES = {
    **{name + size: name for name in ("clz", "ctz", "popcount") for size in ("", "l", "ll", "g")},
    **{name + size: name for name in ("ffs", "clrsb", "parity") for size in ("", "l", "ll")},
    **{
        name + size: name
        for name in ("bitreverse", "rotateleft", "rotateright")
        for size in ("8", "16", "32", "64")
    },
    **{f"bswap{size}": "bswap" for size in ("16", "32", "64", "g")},
    "clzs": "clz",
    "ctzs": "ctz",
}


def lower(operation: str, lowering: Invocation, node: Node, arguments: list[Node]) -> Expression:
    given, type = lowering.type_of(arguments[0]), lowering.type_of(node)
    if given.kind != INTEGER or given.highest == 1 or given in lowering.types.widths:
        return lowering.unmodelled(f"`{operation}` of `{given}`", node)
    first, *others = lowering.arguments(arguments)
    value = lowering.snapshot(cast(first, integer_type(given.size, False)), lowering.at(node))
    width = 8 * given.size
    if operation in ("popcount", "parity"):
        count = _sum([cast(_field(value, bit, 1), INT) for bit in range(width)])
        return count if operation == "popcount" else binary("&", count, Constant(1, INT), INT)
    if operation in ("bswap", "bitreverse"):
        step = 8 if operation == "bswap" else 1
        pieces = [
            _operate("<<", _field(value, bit, step), width - step - bit) for bit in range(0, width, step)
        ]
        return cast(_sum(pieces), type)
    if operation.startswith("rotate"):
        return cast(_rotated(value, cast(others[0], value.type), operation == "rotateleft"), type)
    return _position(lowering, operation, value, others, node)


def _operate(operator: str, value: Expression, number: int) -> Expression:
    return binary(operator, value, Constant(number, value.type), value.type)


def _field(value: Expression, first: int, count: int) -> Expression:
    return _operate("&", _operate(">>", value, first), (1 << count) - 1)


def _sum(terms: list[Expression]) -> Expression:
    middle = len(terms) // 2
    return binary("+", _sum(terms[:middle]), _sum(terms[middle:]), terms[0].type) if middle else terms[0]


def _rotated(value: Expression, count: Expression, is_left: bool) -> Expression:
    type = value.type
    steps = [
        _operate("&", part, 8 * type.size - 1)
        for part in (count, binary("-", Constant(0, type), count, type))
    ]
    left, right = steps if is_left else steps[::-1]
    return binary("|", binary("<<", value, left, type), binary(">>", value, right, type), type)


def _position(
    lowering: Invocation, operation: str, value: Expression, others: list[Expression], node: Node
) -> Expression:
    """`clz`, `ctz`, `ffs` and `clrsb`. `others` may hold the result for zero."""
    type, width = value.type, 8 * value.type.size
    zero = Constant(0, type)
    is_zero = binary("==", value, zero, INT)
    if operation in ("clz", "ctz") and not others:
        lowering.undefined_if(is_zero, "arithmetic", "{} counts the zeros of 0", node)
    if operation in ("ctz", "ffs"):
        value = binary("&", value, binary("-", zero, value, type), type)
    elif operation == "clrsb":
        value = binary("^", value, binary("-", zero, _field(value, width - 1, 1), type), type)
    result, done = lowering.temporary(INT), Label()
    _bit_length(lowering, lowering.snapshot(value, lowering.at(node)), range(width + 1), result, done, node)
    lowering.place(done)
    offset = {"clz": -width, "clrsb": 1 - width, "ctz": -1, "ffs": 0}[operation]
    shifted = _operate("+", result, offset)
    lowering.copy(result, shifted if operation in ("ctz", "ffs") else _operate("*", shifted, -1), node)
    if others:
        lowering.when(is_zero, lambda: lowering.copy(result, others[0], node), node)
    return result


def _bit_length(
    lowering: Invocation, value: Expression, lengths: range, result: Register, done: Label, node: Node
) -> None:
    """By bisection, so that each result comes with linear bounds on the value."""
    if len(lengths) == 1:
        lowering.copy(result, Constant(lengths[0], INT), node)
        lowering.jump(done)
        return
    middle = len(lengths) // 2
    is_short = binary("<", value, Constant(1 << lengths[middle] - 1, value.type), INT)
    lowering.when(is_short, lambda: _bit_length(lowering, value, lengths[:middle], result, done, node), node)
    _bit_length(lowering, value, lengths[middle:], result, done, node)
