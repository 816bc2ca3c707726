"""Whether a declaration agrees with the definition that it is linked to. No linker checks that.

Types agree if the machine cannot tell them apart: they have one layout, and travel in the same registers.
"""

from __future__ import annotations

from heapwright.forms.expressions import Cast, Constant, Expression
from heapwright.forms.types import ARRAY, BOOL, FLOAT, INT, INTEGER, NOTHING, POINTER, VOID, Type
from heapwright.frontends.c.printed import Attribute, attributes_in
from heapwright.frontends.c.types import Types

_WORDS = (INTEGER, POINTER)


def same_object(declared: Type, defined: Type) -> bool:
    """A declaration may leave out an array's length, or a struct's members."""
    if declared is defined or declared.kind == VOID:
        return True
    if declared.kind != defined.kind or (declared.size and declared.size != defined.size):
        return False
    if declared.kind == ARRAY:
        return same_object(declared.target or NOTHING, defined.target or NOTHING)
    if not declared.is_aggregate:
        return (declared.highest == 1) == (defined.highest == 1) and declared.precision == defined.precision
    return not declared.fields or (
        len(declared.fields) == len(defined.fields)
        and all(
            one.offset == other.offset and same_object(one.type, other.type)
            for one, other in zip(declared.fields, defined.fields, strict=True)
        )
    )


def _travels_as(given: Type, wanted: Type) -> bool:
    if given.kind in _WORDS and wanted.kind in _WORDS:
        return max(given.size, INT.size) == max(wanted.size, INT.size)
    return same_object(given, wanted) and given.size == wanted.size


def result_disagreement(expected: Type, returned: Type) -> str:
    """A function that returns nothing may be declared, as old C does by default, to return `int`."""
    if VOID in (expected.kind, returned.kind):
        agrees = not (expected.is_aggregate or returned.is_aggregate or expected.kind == FLOAT)
    else:
        is_widened = expected.kind == returned.kind == INTEGER and expected.size > returned.size
        agrees = (
            _travels_as(returned, expected) and not is_widened and (expected is not BOOL or returned is BOOL)
        )
    return "" if agrees else f"is declared to return `{expected}`, but returns `{returned}`"


def call_disagreement(
    types: Types, declared: Type, defined: Type, given: list[Type], values: list[Expression]
) -> str:
    """Why arguments of the `given` types do not arrive, if they do not. A surplus does no harm."""
    if _convention(declared) != _convention(defined):
        return "is declared with another calling convention than it has"
    named = types.named_parameters.get(defined)
    if types.parameters(declared) and named is not None and named != types.named_parameters.get(declared):
        return "is defined with `...` at another place than it is declared"
    for number, (type, wanted) in enumerate(zip(given, types.parameters(defined), strict=False)):
        arrives = _travels_as(type, wanted) and not _is_cut(values[number], wanted)
        if not arrives and not _is_extended(values[number], wanted, types.pointer_size):
            return f"is passed `{type}` as its argument {number + 1}, but takes `{wanted}`"
    return result_disagreement(declared.target or NOTHING, defined.target or NOTHING)


def _convention(function: Type) -> list[Attribute]:
    return [each for each in attributes_in(function.name) if each.name in ("stdcall", "fastcall", "regparm")]


def _is_extended(value: Expression, wanted: Type, word: int) -> bool:
    """Where arguments travel in registers, every compiler loads a small constant as a whole word."""
    is_small = isinstance(value, Constant) and value.type.kind == INTEGER and 0 <= value.value <= INT.highest
    return (
        is_small
        and not _is_cut(value, wanted)
        and wanted.kind in _WORDS
        and max(value.type.size, wanted.size) <= word
    )


def _is_cut(value: Expression, wanted: Type) -> bool:
    """GCC's callee narrows an argument itself, and Clang's trusts that the caller has done so."""
    if wanted.kind != INTEGER or wanted.size >= INT.size:
        return False
    if isinstance(value, Constant):
        return wanted.wrap(value.value) != value.value
    if wanted.lowest <= value.type.lowest and value.type.highest <= wanted.highest:
        return False
    return (
        not isinstance(value, Cast)
        or value.operand.type.size >= value.type.size
        or _is_cut(value.operand, wanted)
    )
