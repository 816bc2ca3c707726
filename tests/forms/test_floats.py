"""The soft floating point against this machine's, which is IEEE 754."""

import math
import operator
import random
import struct
from fractions import Fraction

import pytest

from heapwright.forms.floats import calculate, decode, encode
from heapwright.forms.types import BOOL, FLOAT, INT, Type


def floating(size, precision):
    type = Type(FLOAT, f"binary{precision}", size)
    type.precision = precision
    return type


SINGLE, DOUBLE, EXTENDED = floating(4, 24), floating(8, 53), floating(16, 64)
CORNERS = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    2.5,
    0.1,
    5e-324,
    2.2250738585072014e-308,
    1.7e308,
    math.inf,
    -math.inf,
    math.nan,
]


def bits(number):
    return struct.unpack("Q", struct.pack("d", number))[0]


def samples():
    generator = random.Random(1)
    drawn = [struct.unpack("d", generator.randbytes(8))[0] for _ in range(12)]
    return CORNERS + drawn + [generator.uniform(-100, 100) for _ in range(12)]


def agrees(found, number):
    return math.isnan(decode(found, DOUBLE)) if math.isnan(number) else found == bits(number)


@pytest.mark.parametrize("symbol", "+-*/")
def test_arithmetic_rounds_as_the_machine_does(symbol):
    native = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[symbol]
    for left in samples():
        for right in samples():
            found = calculate(symbol, [(bits(left), DOUBLE), (bits(right), DOUBLE)], DOUBLE)
            is_pole = symbol == "/" and right == 0
            expected = left * math.copysign(math.inf, right) if is_pole else native(left, right)
            assert agrees(found, expected), (left, right)


def test_roots_and_narrowing_round_once():
    for number in samples():
        root = calculate("sqrt", [(bits(number), DOUBLE)], DOUBLE)
        assert agrees(root, math.nan if number < 0 else math.sqrt(number))
        if abs(number) < 3e38:
            single = struct.unpack("I", struct.pack("f", number))[0]
            assert calculate("convert", [(bits(number), DOUBLE)], SINGLE) == single


def test_the_x87_stores_its_leading_bit():
    assert encode(1, EXTENDED) == 0x3FFF_8000000000000000
    assert decode(encode(2**64 - 1, EXTENDED), EXTENDED) == 2**64 - 1


def test_what_c_leaves_open_has_no_result():
    assert calculate("convert", [(bits(-2.9), DOUBLE)], INT) == -2
    assert calculate("convert", [(bits(math.nan), DOUBLE)], BOOL) == 1
    assert calculate("convert", [(bits(3e9), DOUBLE)], INT) is None
    thirds = [(bits(1.0), DOUBLE), (bits(3.0), DOUBLE)]
    assert calculate("/", thirds, DOUBLE, has_excess_precision=True) is None
    assert decode(calculate("*", thirds, DOUBLE, has_excess_precision=True), DOUBLE) == Fraction(3)
