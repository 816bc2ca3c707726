"""What clang's syntax tree knows and no function of libclang tells, read from the nodes themselves.

The offsets are those of the one release of libclang that the package pins, on a 64-bit host. Tokens are
no way out: they tell nothing inside a macro. `tests/frontends/c/test_internals.py` checks every reading.
"""

from __future__ import annotations

from ctypes import c_uint, c_void_p, string_at
from typing import Final

from heapwright.frontends.c.clang import ClangType, Cursor

# The classes of statement and expression that libclang calls unexposed.
VA_ARG: Final = 3
TYPE_TRAIT: Final = 6
SOURCE_LOCATION: Final = 11
SHUFFLE: Final = 13
PREDEFINED: Final = 18
OFFSETOF: Final = 27
TEMPORARY: Final = 49
FULL_EXPRESSION: Final = 61  #: one that has such a temporary
DESIGNATED: Final = 69
CONVERT_VECTOR: Final = 75
CHOOSE: Final = 78
CONVERSION: Final = 80
ATOMIC: Final = 121
ELVIS: Final = 130
ATTRIBUTED: Final = 131
_CONSTANT: Final = 62

# The kinds of designator.
FIELD: Final = 0
INDEX: Final = 1
RANGE: Final = 2

_SOME_TYPE: Final = 1
_BIT_CAST: Final = 1


def _bits(address: int, first: int = 0, count: int = 32) -> int:
    return c_uint.from_address(address).value >> first & (1 << count) - 1


def _pointer(address: int) -> int:
    return c_void_p.from_address(address).value or 0


def class_of(cursor: Cursor) -> int:
    return _bits(cursor.statement, 0, 9)


def for_clauses(cursor: Cursor) -> list[int]:
    """The addresses of a `for`'s initialiser, test and step, with 0 for each one that is absent."""
    return [_pointer(cursor.statement + offset) for offset in (8, 24, 32)]


def literal_bits(cursor: Cursor) -> int:
    """An integer literal of any width, or the bit pattern of a floating one."""
    start, width = cursor.statement + 16, _bits(cursor.statement + 24)
    words = string_at(start if width <= 64 else _pointer(start), (width + 63) // 64 * 8)
    return int.from_bytes(words, "little")


def string_bytes(cursor: Cursor) -> tuple[bytes, int]:
    """A string literal without its terminator, and the size of its characters."""
    start = cursor.statement
    width, tokens, length = _bits(start, 22, 3), _bits(start + 4), _bits(start + 16)
    return string_at(start + 20 + 4 * tokens, length * width), width


def generic_choice(cursor: Cursor) -> int:
    """Which association `_Generic` selects, as a negative index."""
    return _bits(cursor.statement + 16, 15, 15) - _bits(cursor.statement + 16, 0, 15)


def chooses_first(cursor: Cursor) -> bool:
    """Of `__builtin_choose_expr`."""
    return bool(_bits(cursor.statement, 19, 1))


def changes_floating_point(block: Cursor) -> bool:
    """Whether a pragma gives a block other rules for floating point than the code around it has."""
    return bool(_bits(block.statement, 9, 1))


def is_bit_cast(cursor: Cursor) -> bool:
    """Whether a conversion keeps the bytes, and not the value."""
    return _bits(cursor.statement, 19, 7) == _BIT_CAST


def computation_type(cursor: Cursor) -> ClangType:
    """That to which a compound assignment converts its left operand."""
    return ClangType(_SOME_TYPE, _pointer(cursor.statement + 32), cursor.unit)


def is_sizeof(cursor: Cursor) -> bool:
    """`_Alignof` and `_Countof` have the same cursor kind."""
    return _bits(cursor.statement, 19, 4) == 0


def measured_type(cursor: Cursor) -> ClangType | None:
    """The operand of `sizeof`, unless that is an expression."""
    if not _bits(cursor.statement, 23, 1):
        return None
    return ClangType(_SOME_TYPE, _pointer(_pointer(cursor.statement + 16)), cursor.unit)


def designators(cursor: Cursor) -> list[int]:
    """Their kinds. The children are alike for `[1 ... 3]` and `[1][3]`."""
    first, count = _pointer(cursor.statement + 24), _bits(cursor.statement + 20, 1, 15)
    return [_bits(first + 24 * number) for number in range(count)]


def atomic_operation(cursor: Cursor) -> int:
    """The place of the built-in among those that are expressions of their own, in alphabetical order."""
    return _bits(cursor.statement + 84)


def unconverted(expression: int) -> int:
    """The address of an expression without its implicit conversions."""
    while expression and _bits(expression, 0, 9) in (CONVERSION, _CONSTANT, FULL_EXPRESSION):
        expression = _pointer(expression + 16)
    return expression


def length_expression(array: ClangType) -> int:
    """The address of the expression that gives a variable-length array type its length. `[*]` has 0."""
    return unconverted(_pointer(_pointer(array.identity & ~15) + 40))
