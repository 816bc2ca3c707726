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
        narrow = (t for t in plain if t.machine.size < INT.size and all(_fits(types, *a, t) for a in arms))
        return next(narrow, None) or promoted(*plain)
    if all(type is each[0] for type in each):
        return each[0]
    return _least_above(types, [types.boxed(type) for type in each if type is not NULL])


def _fits(types: Types, type: JavaType, value: object, narrow: JavaType) -> bool:
    if type is INT_TYPE and isinstance(value, int):
        return narrow.machine.wrap(value) == value
    return types.is_subtype(types.unboxed(type), narrow)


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
    return next((t for t in each if t.cls is least.cls and _share_arguments(types, t, each)), least)


def _share_arguments(types: Types, type: JavaType, others: list[JavaType]) -> bool:
    """One that is not inferred, as in `new Box<>()`, follows the others."""
    variables = type_parameters(type.cls.node) if type.cls else []
    return len(variables) == len(type.arguments) and all(
        not other.arguments or is_same(types.bindings(other).get(variable, types.vague), argument)
        for other in others
        for variable, argument in zip(variables, type.arguments, strict=True)
    )
