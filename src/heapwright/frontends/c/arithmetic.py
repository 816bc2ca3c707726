"""Lowers conversions and operations on scalars, with the checks that they need."""

from __future__ import annotations

from heapwright.forms.commands import FUSABLE, Calculate, Fail, Input, Stop
from heapwright.forms.expressions import (
    COMPARISONS,
    Binary,
    Cast,
    Constant,
    Expression,
    Overflows,
    Signed,
    compute,
)
from heapwright.forms.types import BOOL, BYTE, FLOAT, FUNCTION, INT, INTEGER, VOID, Type
from heapwright.frontends.builder import binary, cast, is_true, is_zero
from heapwright.frontends.c.bit_fields import BitFieldLowering
from heapwright.frontends.c.models import MAY_OVERFLOW
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import integer_type

_SIGN_BIT = "a constant that is shifted into the sign bit, as in `1 << 31`, is negative"
_WRAPS = "signed overflow wraps around"


class ArithmeticLowering(BitFieldLowering):
    def convert(self, value: Expression, type: Type, node: Node) -> Expression:
        if type.kind == VOID or type.is_aggregate or value.type is type:
            return value
        if type is BOOL:
            return cast(self.truth(value, node), type)
        is_floating = FLOAT in (type.kind, value.type.kind)
        return self.within_width(
            self.calculate("convert", [value], type, node) if is_floating else cast(value, type), type
        )

    def truth(self, value: Expression, node: Node) -> Expression:
        """The comparison of a scalar with zero."""
        if value.type.kind == FLOAT:
            value = self.calculate("!=", [value, Constant(0, value.type)], BOOL, node)
        return is_true(value)

    def calculate(self, operation: str, operands: list[Expression], type: Type, node: Node) -> Expression:
        """An operation of floating point."""
        known = [(operand.value, operand.type) for operand in operands if isinstance(operand, Constant)]
        if len(known) == len(operands):
            from heapwright.forms.floats import calculate

            if (bits := calculate(operation, known, type, self.types.pointer_size == 4)) is not None:
                return Constant(bits, type)
        result = self.temporary(type)
        self.emit(Calculate(result, operation, operands), self.at(node))
        return result

    def stride(self, pointer: Type, node: Node) -> Expression:
        """As in GNU C, `void` and a function have the size 1."""
        element = pointer.target or BYTE
        size = self.size_of(BYTE if element.kind in (VOID, FUNCTION) else element, node)
        return cast(size, self.types.difference)

    def moved(self, pointer: Expression, type: Type, count: Expression, sign: int, node: Node) -> Expression:
        """`pointer` advanced by `count` elements."""
        difference = self.types.difference
        step = binary("*", self.stride(type, node), Constant(sign, difference), difference)
        return binary("+", pointer, binary("*", cast(count, difference), step, difference), type)

    def distance(self, end: Expression, start: Expression, pointer: Type, node: Node) -> Expression:
        """The difference of two pointers, in elements."""
        type, stride = self.type_of(node), self.stride(pointer, node)
        gap = binary("-", end, start, type)
        if isinstance(stride, Constant) and stride.value == 1:
            return gap
        self._trap_if(binary("==", stride, Constant(0, stride.type), INT), "divides by zero", node)
        return binary("/", gap, stride, type)

    def negated(self, value: Expression, type: Type, node: Node) -> Expression:
        if type.kind == FLOAT:
            return self.calculate("negate", [value], type, node)
        return self.arithmetic("-", Constant(0, type), value, type, node)

    def arithmetic(
        self, operator: str, left: Expression, right: Expression, type: Type, node: Node
    ) -> Expression:
        """An operation on numbers that have been converted. A comparison takes the type `int`."""
        if FLOAT in (left.type.kind, right.type.kind):
            operation = FUSABLE if operator == "*" and self.unit.fuses else operator
            result = self.calculate(operation, [left, right], BOOL if operator in COMPARISONS else type, node)
            return is_true(result) if operator in COMPARISONS else result
        if operator in ("/", "%"):
            self._check_division(left, right, type, node)
        elif operator in ("<<", ">>"):
            left, right = self._checked_shift(left, right, type, node)
        if type.signed and operator in ("+", "-", "*", "<<"):
            return self._signed(Binary(operator, left, right, type), node)
        result = _rounded_down(operator, left, right, type) or binary(operator, left, right, type)
        return result if operator in COMPARISONS else self.within_width(result, type)

    def _width(self, type: Type) -> int:
        return self.types.widths.get(type, 8 * type.size)

    def _trap_if(self, bad: Expression, what: str, node: Node) -> None:
        """Where it is no fault, the processor still ends the run."""
        if not is_zero(bad):
            fault = Fail("arithmetic", f"{{}} {what}") if self.linker.rules.arithmetic else Stop("abort")
            self.guard(bad, fault, self.at(node))

    def _check_division(self, left: Expression, right: Expression, type: Type, node: Node) -> None:
        self._trap_if(binary("==", right, Constant(0, right.type), INT), "divides by zero", node)
        least = -(1 << self._width(type) - 1)
        (low, high), message = _span(right), f"overflows `{type}`"
        if not type.signed or _span(left)[0] > least or not low <= -1 <= high:
            return
        overflows = Overflows(Binary("/", left, right, type))
        if type in self.types.widths:
            is_least = binary("==", left, Constant(least, type), INT)
            self.when(
                is_least,
                lambda: self._trap_if(binary("==", right, Constant(-1, type), INT), message, node),
                node,
            )
        elif self.checks_overflow:
            self.guard(overflows, Fail("arithmetic", f"{{}} {message}"), self.at(node))
        else:
            self._trap_if(overflows, message, node)

    def _checked_shift(
        self, left: Expression, right: Expression, type: Type, node: Node
    ) -> tuple[Expression, Expression]:
        """Where a bad count is no fault, the run goes on with any number."""
        width, count = self._width(type), cast(right, integer_type(right.type.size, False))
        is_bad = binary(">=", count, Constant(width, count.type), INT)
        if is_zero(is_bad) or self.linker.rules.arithmetic:
            self._trap_if(is_bad, f"shifts by a count outside 0 to {width - 1}", node)
            return left, right
        number, steps = self.temporary(type), self.temporary(right.type)
        self.copy(number, left, node)
        self.copy(steps, right, node)

        def give_any_number() -> None:
            self.emit(Input(number, ""), self.at(node))
            self.copy(steps, Constant(0, steps.type), node)

        self.when(is_bad, give_any_number, node)
        return number, steps

    def _signed(self, operation: Binary, node: Node) -> Expression:
        operator, left, right, type = operation.operator, operation.left, operation.right, operation.type
        plain, width = binary(operator, left, right, type), self._width(type)
        if not _may_overflow(operation, width):
            return plain
        rules = self.linker.rules
        is_checked = self.checks_overflow and (rules.overflow or not self.unit.wraps)
        is_ours = self.function.is_model and self.function.name.rstrip("'") not in MAY_OVERFLOW
        if not is_checked and (is_ours or rules.wraps or self.unit.wraps):
            if not is_ours:
                self.linker.assume(_WRAPS)
            return self.within_width(plain, type)
        if not is_checked and width == 8 * type.size:
            return (
                self._overflowed(operation, plain, node)
                if isinstance(plain, Constant)
                else Signed(operator, left, right, type)
            )
        tests: list[Expression] = [Overflows(operation)]
        if width < 8 * type.size:
            tests.append(binary("!=", plain, self.within_width(plain, type), INT))
        for test in tests:
            if is_checked:
                self.guard(test, Fail("arithmetic", f"{{}} overflows `{type}`"), self.at(node))
            else:
                self.when(test, lambda: self.unmodelled(f"an overflow of `{type}`", node), node)
        return plain

    def _overflowed(self, operation: Binary, wrapped: Constant, node: Node) -> Expression:
        """Of two constants. Compilers wrap it, so no run shows a fault, but a proof covers any number."""
        exact = compute(operation.operator, _span(operation.left)[0], _span(operation.right)[0])
        if operation.operator == "<<" and 0 <= exact < 1 << 8 * wrapped.type.size:
            self.linker.assume(_SIGN_BIT)
            return wrapped
        return self.opaque(wrapped.type, node)


def _rounded_down(operator: str, left: Expression, right: Expression, type: Type) -> Expression | None:
    """`x / 16 * 16` and `x >> 4 << 4` as the mask that they are, in which form they can align an address."""
    if (
        type.signed
        or not isinstance(left, Binary)
        or (left.operator, operator) not in (("/", "*"), (">>", "<<"))
    ):
        return None
    if (
        not isinstance(right, Constant)
        or not isinstance(left.right, Constant)
        or left.right.value != right.value
    ):
        return None
    step = right.value if operator == "*" else 1 << right.value % (8 * type.size)
    if step.bit_count() != 1 or left.type.signed or left.type.size != type.size:
        return None
    return binary("&", left.left, Constant(type.wrap(-step), type), type)


def _span(value: Expression) -> tuple[int, int]:
    """Bounds that are plain from the form of the expression."""
    type = value.type
    if isinstance(value, Constant):
        return value.value, value.value
    if isinstance(value, Binary) and value.compares:
        return 0, 1
    if isinstance(value, Cast) and value.operand.type.kind == INTEGER:
        low, high = _span(value.operand)
        if type.lowest <= low and high <= type.highest:
            return low, high
    if isinstance(value, Binary) and value.operator == "&" and (mask := _span(value.right))[0] >= 0:
        return 0, mask[1]
    return type.lowest, type.highest


def _may_overflow(operation: Binary, width: int) -> bool:
    rights = _span(operation.right)
    if operation.operator == "<<":
        rights = (min(max(rights[0], 0), width - 1), min(max(rights[1], 0), width - 1))
    corners = [compute(operation.operator, left, right) for left in _span(operation.left) for right in rights]
    return min(corners) < -(1 << width - 1) or max(corners) >= 1 << width - 1
