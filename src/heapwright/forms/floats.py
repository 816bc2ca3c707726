"""Binary floating point after IEEE 754, rounded to nearest. A value is the number that its bits spell.

Arithmetic is done on exact fractions and rounded once, so one piece of code serves every width:
`calculate("*", [(encode(3, d), d), (encode(1.5, d), d)], d)` is `encode(4.5, d)`.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from heapwright.forms.commands import FUSABLE
from heapwright.forms.types import BOOL, FLOAT, Type

#: A fraction that is not zero; or a `float` for the zeros, the infinities and NaN.
Real = Fraction | float

#: By `Type.precision`. The format of the x87, with 64 bits, is the one that stores its leading bit.
_EXPONENT_BITS = {8: 8, 11: 5, 24: 8, 53: 11, 64: 15, 113: 15}
_X87 = 64

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "rint": round,
    "round": lambda value: math.trunc(value + Fraction(1 if value > 0 else -1, 2)),
}


def _layout(type: Type) -> tuple[int, int, int]:
    """The bits of the stored significand, those of the exponent, and its bias."""
    exponent_bits = _EXPONENT_BITS[type.precision]
    return type.precision - (type.precision != _X87), exponent_bits, (1 << exponent_bits - 1) - 1


def _sign_bit(type: Type) -> int:
    stored, exponent_bits, _ = _layout(type)
    return 1 << stored + exponent_bits


def decode(bits: int, type: Type) -> Real:
    stored, exponent_bits, bias = _layout(type)
    sign = -1 if bits & _sign_bit(type) else 1
    exponent, leading = bits >> stored & (1 << exponent_bits) - 1, 1 << type.precision - 1
    significand = bits & leading - 1
    if exponent == (1 << exponent_bits) - 1:
        return math.nan if significand else sign * math.inf
    if not exponent and not significand:
        return sign * 0.0
    scale = max(exponent, 1) - bias - type.precision + 1
    return sign * (significand + (leading if exponent else 0)) * Fraction(2) ** scale


def _power(size: Fraction) -> int:
    """The logarithm to the base 2, rounded down."""
    power = size.numerator.bit_length() - size.denominator.bit_length()
    return power - int(size < Fraction(2) ** power)


def _exponent(value: Real) -> int | None:
    """That of `frexp`."""
    return _power(abs(value)) + 1 if isinstance(value, Fraction) else 0 if value == 0 else None


def encode(value: Real | int, type: Type) -> int:
    stored, exponent_bits, bias = _layout(type)
    leading, top = 1 << type.precision - 1, (1 << exponent_bits) - 1
    if isinstance(value, float) and not math.isfinite(value):
        exponent, significand = top, leading + (leading >> 1 if math.isnan(value) else 0)
    else:
        size = abs(Fraction(value))
        power = max(_power(size), 1 - bias)
        significand = round(size / Fraction(2) ** (power - type.precision + 1))
        if significand == 2 * leading:
            significand, power = leading, power + 1
        exponent = power + bias if significand >= leading else 0
        if exponent >= top:
            exponent, significand = top, leading
    is_negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
    return (_sign_bit(type) if is_negative else 0) | exponent << stored | significand & (1 << stored) - 1


def calculate(
    operation: str, operands: list[tuple[int, Type]], type: Type, has_excess_precision: bool = False
) -> int | None:
    """The result of a `Calculate`, or None where C or IEEE 754 does not fix it.

    With excess precision, as on the x87, a compiler may put off rounding, so only exact results are fixed.
    """
    if any(part.kind == FLOAT and part.precision not in _EXPONENT_BITS for part in _types(operands, type)):
        return None
    if operation in ("signbit", "copysign") and _is_nan(decode(*operands[-1])):
        return None  # Processors and compilers give the NaN that they make either sign.
    if operation in ("negate", "fabs", "copysign"):
        return _with_sign(operation, operands, type)
    values = [decode(bits, part) if part.kind == FLOAT else _real(bits) for bits, part in operands]
    if operation in _COMPARISONS:
        return int(_COMPARISONS[operation](*values))
    if operation == "signbit":
        return int(operands[0][0] & _sign_bit(operands[0][1]) != 0)
    if operation == "exponent":
        return _exponent(values[0])
    if operation == "convert" and type.kind != FLOAT:
        return _to_integer(values[0], type)
    exact = _exact("*" if operation == FUSABLE else operation, values, type)
    if exact is None:
        return None
    bits = encode(exact, type)
    may_be_unrounded = operation == FUSABLE or (has_excess_precision and type.precision < _X87)
    return None if may_be_unrounded and isinstance(exact, Fraction) and decode(bits, type) != exact else bits


def _types(operands: list[tuple[int, Type]], result: Type) -> list[Type]:
    return [result, *(type for _, type in operands)]


def _real(number: int) -> Real:
    return Fraction(number) if number else 0.0


def _with_sign(operation: str, operands: list[tuple[int, Type]], type: Type) -> int:
    bits, sign = operands[0][0], _sign_bit(type)
    if operation == "negate":
        return bits ^ sign
    is_negative = operation == "copysign" and operands[1][0] & _sign_bit(operands[1][1])
    return bits & ~sign | (sign if is_negative else 0)


def _to_integer(value: Real, type: Type) -> int | None:
    if type is BOOL:
        return int(value != 0)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    whole = math.trunc(value)
    return whole if type.lowest <= whole <= type.highest else None


def _exact(operation: str, values: list[Real], type: Type) -> Real | None:
    first = values[0]
    if operation == "convert":
        return first
    if operation in _ARITHMETIC:
        return _arithmetic(operation, first, values[1])
    if operation in _ROUNDINGS:
        if isinstance(first, float):
            return first
        return Fraction(_ROUNDINGS[operation](first)) or (0.0 if first > 0 else -0.0)
    if operation == "sqrt":
        return math.nan if first < 0 else first if isinstance(first, float) else _root(first, type.precision)
    if operation in ("fmin", "fmax"):
        return _extreme(operation, first, values[1])
    if operation == "fma":
        return _arithmetic("+", _arithmetic("*", first, values[1]), values[2])
    if operation in ("fmod", "remainder"):
        return _remainder(math.trunc if operation == "fmod" else round, first, values[1])
    if operation == "modf":
        return (
            math.copysign(0, first) if abs(first) == math.inf else _remainder(math.trunc, first, Fraction(1))
        )
    if isinstance(first, float):
        return first
    power = -(_power(abs(first)) + 1) if operation == "fraction" else int(values[1])
    return first * Fraction(2) ** max(min(power, 1 << 16), -(1 << 16))


def _is_nan(value: Real) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _extreme(operation: str, left: Real, right: Real) -> Real | None:
    if _is_nan(left) or _is_nan(right):
        return right if _is_nan(left) else left
    if left == right == 0 and math.copysign(1, left) != math.copysign(1, right):
        return None
    return left if (left < right) == (operation == "fmin") else right


def _remainder(rounding: Callable[[Fraction], int], left: Real, right: Real) -> Real:
    if _is_nan(left) or _is_nan(right) or right == 0 or abs(left) == math.inf:
        return math.nan
    if isinstance(left, float) or isinstance(right, float):
        return left
    return left - rounding(left / right) * right or (0.0 if left > 0 else -0.0)


def _arithmetic(operation: str, left: Real, right: Real) -> Real:
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return _ARITHMETIC[operation](left, right) or 0.0
    if operation in ("+", "-") and (left == 0) != (right == 0):
        return left if right == 0 else right if operation == "+" else -right
    # Beside a zero, an infinity or NaN, only the sign of the other operand counts.
    one, other = (part if isinstance(part, float) else 1.0 if part > 0 else -1.0 for part in (left, right))
    if operation == "/" and other == 0:
        return one * math.copysign(math.inf, other)
    result: float = _ARITHMETIC[operation](one, other)
    return result


def _root(value: Fraction, precision: int) -> Fraction:
    """Near enough to round as the true root does: an inexact one lies between two far finer steps."""
    shift = precision + 2 + value.denominator.bit_length()
    scaled = int(value * 4**shift)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2 << shift)
