"""Bit-fields, and integers that have fewer bits than their storage.

A bit-field is read and written byte by byte, with sums of disjoint bits. So what is written stays a term
of its own beside bits that were never initialised, and reading it back is exact.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from heapwright.forms.commands import Unmodelled
from heapwright.forms.expressions import Constant, Expression, Register
from heapwright.forms.types import BOOL, BYTE, INT, INTEGER, Type
from heapwright.frontends.builder import binary, cast, is_zero
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.accesses import AccessLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import integer_type

_ARITHMETIC = {tree.UNARY: ("+", "-", "~"), tree.BINARY: ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")}
_WRITING = ("=", "x++", "x--", "++x", "--x")
_WIDE_FIELD = "compilers differ on arithmetic that leaves the width of a wide bit-field; cast the field first"


class BitFieldLowering(AccessLowering):
    def read(self, place: Place, node: Node) -> Expression:
        if place.bits is None:
            value = super().read(place, node)
            return value if place.is_register else self.within_width(value, place.type)
        self.check_indices(place, node)
        return _read(self, place, place.bits, node)

    def write(self, place: Place, value: Expression, node: Node) -> Expression:
        if place.bits is None:
            return super().write(place, value, node)
        self.check_indices(place, node)
        return _write(self, place, place.bits, value, node)

    def within_width(self, value: Expression, type: Type) -> Expression:
        """A `_BitInt` has fewer bits than its storage."""
        return _narrowed(value, self.types.widths[type], type) if type in self.types.widths else value


def _narrowed(value: Expression, width: int, type: Type) -> Expression:
    """A number of `type`, wrapped into its lowest `width` bits."""
    if width == 8 * type.size or type is BOOL:
        return value
    half = Constant(1 << width - 1 if type.signed else 0, type)
    kept = binary("&", binary("+", value, half, type), Constant((1 << width) - 1, type), type)
    return binary("-", kept, half, type)


def _read(lowering: AccessLowering, place: Place, bits: tuple[int, int], node: Node) -> Expression:
    wide = integer_type(max(place.type.size, INT.size), False)
    total: Expression = Constant(0, wide)
    start = lowering.begin_update()
    for byte, low, count, done in _pieces(place, bits):
        piece = _slice(cast(lowering.read(byte, node), INT), low, count if low + count < 8 else 0)
        total = _sum(total, binary("*", cast(piece, wide), Constant(1 << done, wide), wide))
    lowering.end_update(start)
    value = cast(total, place.type)
    return _narrowed(value, bits[1], place.type) if place.type.signed else value


def _write(
    lowering: AccessLowering, place: Place, bits: tuple[int, int], value: Expression, node: Node
) -> Expression:
    if not isinstance(value, Register):
        value = lowering.snapshot(value, lowering.at(node))
    promoted = cast(value, INT) if value.type.size < INT.size else value
    start = lowering.begin_update()
    for byte, low, count, done in _pieces(place, bits):
        new = binary("*", cast(_slice(promoted, done, count), INT), Constant(1 << low, INT), INT)
        if count < 8:
            old = cast(lowering.read(byte, node), INT)
            if low:
                new = _sum(_slice(old, 0, low), new)
            if low + count < 8:
                new = _sum(
                    new, binary("*", _slice(old, low + count, 0), Constant(1 << low + count, INT), INT)
                )
        lowering.write(byte, cast(new, BYTE), node)
    lowering.end_update(start)
    return _narrowed(value, bits[1], place.type)


def check_width(lowering: AccessLowering, node: Node, values: list[Expression]) -> None:
    """GCC calculates with a bit-field that is wider than `int` in the field's own width, and Clang does not.

    `values` are the operands and the result of an operator. Where each fits that width, the two agree.
    """
    width = _operation_width(lowering, node)
    type = lowering.type_of(node.children[0])
    if type.kind == INTEGER and 8 * INT.size < width < 8 * type.size:
        for value in values:
            if value.type.size == type.size:
                stop = partial(lowering.end, Unmodelled(_WIDE_FIELD), lowering.at(node))
                lowering.when(binary("!=", value, _narrowed(value, width, type), INT), stop, node)


def _operation_width(lowering: AccessLowering, node: Node) -> int:
    operands = node.children[:1] if node.operator in ("<<", ">>") else node.children
    return max(_width(lowering, operand.core()) for operand in operands)


def _width(lowering: AccessLowering, node: Node) -> int:
    """The bits that GCC gives the value of an expression."""
    if node.kind == tree.MEMBER and (width := clang.field_width(clang.referenced(node.cursor))) > 0:
        return int(width)
    if node.kind in (tree.UNARY, tree.BINARY) and node.operator in _ARITHMETIC[node.kind]:
        return max(_operation_width(lowering, node), 8 * INT.size)
    if node.kind == tree.COMPOUND_ASSIGNMENT or node.operator in _WRITING:
        return _width(lowering, node.children[0].core())
    if node.kind == tree.CONDITIONAL or node.operator == ",":
        return max(_width(lowering, part.core()) for part in node.children[1:])
    return 8 * lowering.type_of(node).size


def _pieces(place: Place, bits: tuple[int, int]) -> Iterator[tuple[Place, int, int, int]]:
    """Each byte of the field, the field's first bit in it, how many it has there, and how many before."""
    first, width = bits
    for index in range((first + width + 7) // 8):
        start, end = max(first, 8 * index), min(first + width, 8 * index + 8)
        byte = place.part(BYTE, index, "")
        byte.indices, byte.overruns = [], ()
        yield byte, start % 8, end - start, start - first


def _slice(value: Expression, first: int, count: int) -> Expression:
    """`count` bits from the bit `first` on, or all the rest if it is 0."""
    type = value.type
    shifted = binary(">>", value, Constant(first, INT), type) if first else value
    return binary("&", shifted, Constant((1 << count) - 1, type), type) if count else shifted


def _sum(one: Expression, other: Expression) -> Expression:
    return other if is_zero(one) else binary("+", one, other, other.type)
