"""Constant expressions, as in section 15.29 of the Java Language Specification.

Whether an expression is one decides more than its value: reading a constant variable initialises no class and
never sees a zero, and `c ? 'a' : 0` is a `char`. So exactly what the compiler folds is folded here.
"""

from __future__ import annotations

import math
import operator as python
import struct
from typing import NamedTuple

from tree_sitter import Node

from heapwright.forms.expressions import COMPARISONS, compute
from heapwright.forms.types import FLOAT
from heapwright.frontends.java import literals
from heapwright.frontends.java.common_types import common_type
from heapwright.frontends.java.declarations import (
    BOOLEAN,
    CHAR,
    DOUBLE,
    FLOAT_TYPE,
    INT_TYPE,
    LONG,
    Class,
    JavaType,
    Variable,
    promoted,
)
from heapwright.frontends.java.kinds import FLOAT_LITERALS, INTEGER_LITERALS
from heapwright.frontends.java.members import Members
from heapwright.frontends.java.nodes import (
    bare,
    child,
    children,
    contains,
    modifiers,
    of_kind,
    operator_of,
    text,
)
from heapwright.result import Rejected

SHIFTS = ("<<", ">>", ">>>")
_OPERANDS = {
    "unary_expression": ("operand",),
    "cast_expression": ("value",),
    "binary_expression": ("left", "right"),
    "ternary_expression": ("condition", "consequence", "alternative"),
}
_ON_FLOATS = {
    "+": python.add,
    "-": python.sub,
    "*": python.mul,
    "==": python.eq,
    "!=": python.ne,
    "<": python.lt,
    "<=": python.le,
    ">": python.gt,
    ">=": python.ge,
}
_LONGEST_STRING = 65535


class Known(NamedTuple):
    """A constant. Its value is None if it rests on the digits of a float, or on unreadable bytes."""

    type: JavaType
    value: int | float | str | None
    overflows: bool = False  #: on the way to it


class Constants:
    def __init__(self, types: Members) -> None:
        self.types = types
        self._string = types.string.type
        self._known: dict[Node, Known | None] = {}

    def of(self, node: Node, context: Class) -> Known | None:
        if node not in self._known:
            self._known[node] = None  # A variable that is defined by itself is no constant.
            self._known[node] = self._evaluate(bare(node), context)
        return self._known[node]

    def of_field(self, field: Variable) -> Known | None:
        """If it is a constant variable."""
        return self.first_value(field) if "final" in field.modifiers else None

    def first_value(self, field: Variable) -> Known | None:
        known = self.of(field.value, field.owner) if field.value else None
        return known and self._converted(known, self.types.of_field(field))

    def _evaluate(self, node: Node, context: Class) -> Known | None:
        if node.type in ("identifier", "field_access"):
            known = self._named(node, context)
            return known and known._replace(overflows=False)
        if node.type not in _OPERANDS:
            return self._literal(node, context)
        operands = []
        for field in _OPERANDS[node.type]:
            if (operand := self.of(child(node, field), context)) is None:
                return None
            operands.append(operand)
        result = self._apply(node, operands, context)
        return result and result._replace(overflows=any(part.overflows for part in (result, *operands)))

    def _apply(self, node: Node, operands: list[Known], context: Class) -> Known | None:
        if node.type == "unary_expression":
            return _unary(operator_of(node), operands[0])
        if node.type == "binary_expression":
            return self._binary(operator_of(node), *operands)
        if node.type == "cast_expression":
            first, *others = children(node, "type")
            return None if others else self._converted(operands[0], self.types.resolve(first, context))
        test, yes, no = operands
        type = common_type(self.types, [(arm.type, arm.value) for arm in (yes, no)])
        chosen = self._converted(yes if test.value else no, type)
        return chosen and (Known(type, None) if test.value is None else chosen)

    def _literal(self, node: Node, context: Class) -> Known | None:
        kind = node.type
        if kind in INTEGER_LITERALS:
            type = LONG if text(node)[-1] in "lL" else INT_TYPE
            number = literals.integer(text(node))
            if number is None or number >> 8 * type.machine.size:
                raise Rejected(context.unit.at(node), f"this number is malformed or too large for `{type}`")
            return Known(type, type.machine.wrap(number))
        if kind in FLOAT_LITERALS:
            return _float(text(node).replace("_", "").lower())
        if kind in ("true", "false"):
            return Known(BOOLEAN, int(kind == "true"))
        if kind == "character_literal":
            letters = literals.characters(text(node)) or ""
            return Known(CHAR, ord(letters) if len(letters) == 1 else None)
        if kind == "string_literal" and not of_kind(node, "string_interpolation"):
            return Known(self._string, literals.characters(text(node)))
        return None

    def _named(self, node: Node, context: Class) -> Known | None:
        if node.type == "field_access":
            name, holder = text(child(node, "field")), self.types.class_of(child(node, "object"), context)
        else:
            name, meaning = text(node), self.types.meaning(node, context)
            if isinstance(meaning, Node):
                return self._local(meaning, context)
            holder = meaning
        field = self.types.field(holder, name) if holder else None
        return self.of_field(field) if field else None

    def _local(self, declarator: Node, context: Class) -> Known | None:
        declaration, value = declarator.parent, declarator.child_by_field_name("value")
        if declarator.type != "variable_declarator" or not (declaration and value):
            return None
        context = next(cls for cls in context.enclosing() if cls.node and contains(cls.node, declarator))
        known = self.of(value, context) if "final" in modifiers(declaration) else None
        if known is None or text(written := child(declaration, "type")) == "var":
            return known
        return self._converted(known, self.types.resolve(written, context))

    def _converted(self, known: Known, type: JavaType) -> Known | None:
        if known.type.is_number and type.is_number:
            value = known.value
            return Known(
                type, _number(value, type) if isinstance(value, int | float) else None, known.overflows
            )
        return known if known.type.erasure == type.erasure else None

    def _binary(self, operator: str, left: Known, right: Known) -> Known | None:
        if self._string not in (left.type, right.type):
            return _arithmetic(operator, left, right)
        first, second = _spelt(left), _spelt(right)
        if first is None or second is None or len(first) + len(second) > _LONGEST_STRING:
            return Known(self._string if operator == "+" else BOOLEAN, None)
        if operator == "+":
            return Known(self._string, first + second)
        return Known(BOOLEAN, int((first == second) == (operator == "==")))


def _spelt(known: Known) -> str | None:
    value = known.value
    if isinstance(value, int):
        return (
            chr(value) if known.type is CHAR else str(bool(value) if known.type is BOOLEAN else value).lower()
        )
    return value if isinstance(value, str) else None


def _float(spelt: str) -> Known:
    type = FLOAT_TYPE if spelt.endswith("f") else DOUBLE
    try:
        value = float.fromhex(spelt.rstrip("fd")) if spelt.startswith("0x") else float(spelt.rstrip("fd"))
    except (ValueError, OverflowError):
        return Known(type, None)
    # Rounding twice differs from rounding once only where the first lands half way between two floats.
    sides = [_number(math.nextafter(value, towards), type) for towards in (0, math.inf)]
    if type is DOUBLE or sides[0] == sides[1] or (value.is_integer() and f"{value:.0f}f" == spelt):
        return Known(type, _number(value, type))
    return Known(type, None)


def _number(value: int | float, type: JavaType) -> int | float:
    """The value of a cast."""
    if type is FLOAT_TYPE:
        if isinstance(value, int) and abs(value) >> 53:  # A sticky bit keeps it from being rounded twice.
            value = value >> 12 << 12 | (value & 4095 != 0) << 11
        try:
            return float(struct.unpack("<f", struct.pack("<f", value))[0])
        except OverflowError:
            return math.copysign(math.inf, value)
    if type is DOUBLE:
        return float(value)
    if isinstance(value, float):
        wide = promoted(type).machine
        value = 0 if math.isnan(value) else int(max(wide.lowest, min(wide.highest, value)))
    return type.machine.wrap(value)


def _unary(operator: str, operand: Known) -> Known | None:
    if operator == "!":
        return _arithmetic("^", operand, Known(BOOLEAN, 1))
    symbol, number = {"+": ("*", 1), "-": ("*", -1), "~": ("^", -1)}[operator]
    result = _arithmetic(symbol, operand, Known(INT_TYPE, number))
    return result and result._replace(overflows=False)  # The least number is written with a minus.


def _arithmetic(operator: str, left: Known, right: Known) -> Known | None:
    if left.type is BOOLEAN and right.type is BOOLEAN:
        type, operator = BOOLEAN, {"&&": "&", "||": "|"}.get(operator, operator)
    elif left.type.is_number and right.type.is_number:
        type = promoted(left.type) if operator in SHIFTS else promoted(left.type, right.type)
    else:
        return None
    result = BOOLEAN if operator in COMPARISONS else type
    if not isinstance(left.value, int | float) or not isinstance(right.value, int | float):
        return Known(result, None)
    first, second = _number(left.value, type), _number(right.value, type)
    if type.machine.kind == FLOAT:
        return Known(result, _number(_on_floats(operator, first, second), result))
    first, second, bits = int(first), int(second), 8 * type.machine.size
    if operator in ("/", "%") and not second:
        return None
    if operator in SHIFTS:
        first, second, operator = (
            first % (1 << bits) if operator == ">>>" else first,
            second % bits,
            operator[:2],
        )
    exact = compute(operator, first, second)
    wrapped = result.machine.wrap(exact)
    return Known(result, wrapped, operator in ("+", "-", "*", "/") and wrapped != exact)


def _on_floats(operator: str, left: float, right: float) -> float:
    if operator == "/":
        return left / right if right else left * math.copysign(math.inf, right)
    if operator == "%":
        return math.fmod(left, right) if right and math.isfinite(left) else math.nan
    return float(_ON_FLOATS[operator](left, right)) if operator in _ON_FLOATS else math.nan
