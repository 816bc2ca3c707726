"""The type that several arms have together: sections 15.25 and 15.28 of the Java Language Specification."""

from __future__ import annotations

from heapwright.forms.types import INT
from heapwright.frontends.java.declarations import (
    BOOLEAN,
    INT_TYPE,
    NULL,
    UNKNOWN,
    JavaType,
    promoted,
)
from heapwright.frontends.java.nodes import (
    type_parameters,
)
from heapwright.frontends.java.types import Types, is_same


def common_type(types: Types, arms: list[tuple[JavaType, object]]) -> JavaType:
    """The type of a conditional or a `switch` that stands alone. A constant arm has its value."""
    each = [type for type, _ in arms]
    plain = [types.unboxed(type) for type in each]
    if not arms or any(type.function or type is UNKNOWN for type in each):
        return UNKNOWN
    if types.vague in each and any(type.cls is None and not type.is_reference for type in plain):
        return UNKNOWN  # It may be a box, and then the other arms are promoted with it.
    if len({type.erasure for type in each}) > 1 and all(type is BOOLEAN for type in plain):
        return BOOLEAN
    if len({type.erasure for type in each}) > 1 and all(type.is_number for type in plain):
        return _common_number(types, [(type, value) for type, (_, value) in zip(plain, arms, strict=True)])
    if all(type is each[0] for type in each):
        return each[0]
    return _least_above(types, [types.boxed(type) for type in each if type is not NULL])


def _common_number(types: Types, arms: list[tuple[JavaType, object]]) -> JavaType:
    """A narrow type wins over `int` constants that fit it.

    With three arms or more, `javac` grants that less often than the specification: not to two narrow types,
    and not to two arms of which one is a constant. Programs run as it compiles them, so its rule is used.
    """
    numbers = [value for type, value in arms if type is INT_TYPE and isinstance(value, int)]
    others = [(type, value) for type, value in arms if type is not INT_TYPE or value is None]
    if numbers and others and (len(others) == 1 or all(arm == (others[0][0], None) for arm in others)):
        narrow = others[0][0]
        if narrow.machine.size < INT.size and all(narrow.machine.wrap(n) == n for n in numbers):
            return narrow
    each = [type for type, _ in arms]
    widest = (type for type in each if all(types.is_subtype(other, type) for other in each))
    return next(widest, None) or promoted(*each)


def _least_above(types: Types, each: list[JavaType]) -> JavaType:
    """Vague where Java has an intersection. Type arguments are kept only if all agree on them."""
    first = each[0]
    if all(is_same(first, type) for type in each):
        return first
    own = [type if type.cls is None else type.cls.type for type in each]
    own += [cls.type for cls in (types.ancestors(first.cls) if first.cls else ())]
    above = [type for type in own if all(types.is_subtype(other, type) for other in each)]
    least = next((type for type in above if all(types.is_subtype(type, other) for other in above)), None)
    if least is None or least.cls is types.object:
        return types.vague
    if any(type.is_approximate for type in each):
        return least.approximate()
    return next((t for t in each if t.cls is least.cls and _share_arguments(types, t, each)), least)


def _share_arguments(types: Types, type: JavaType, others: list[JavaType]) -> bool:
    """One that is not inferred, as in `new Box<>()`, follows the others."""
    variables = type_parameters(type.cls.node) if type.cls else []
    return len(variables) == len(type.arguments) and all(
        not other.arguments or is_same(types.bindings(other).get(variable, types.vague), argument)
        for other in others
        for variable, argument in zip(variables, type.arguments, strict=True)
    )
