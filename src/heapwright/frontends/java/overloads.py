"""Chooses among overloaded methods, as in section 15.12.2 of the Java Language Specification.

The choice is made on erased types. Where type arguments or classes that were not read could change it,
no choice is made.
"""

from __future__ import annotations

from heapwright.frontends.java.declarations import NULL, UNKNOWN, JavaType, Method
from heapwright.frontends.java.nodes import of_kind, parts, type_parameters
from heapwright.frontends.java.types import Bindings, Types

#: The types that an argument may have: one, or one for each arm of a conditional or a `switch`.
Argument = list[JavaType]

_PLAIN, _BOXING, _VARIABLE_ARITY = range(3)


def choose(
    types: Types, methods: list[Method], bindings: Bindings, arguments: list[Argument]
) -> Method | None:
    """The most specific method of the first phase in which any applies."""
    count = len(arguments)
    fitting = [
        m for m in methods if len(m.parameters) == count or (m.is_variadic and len(m.parameters) <= count + 1)
    ]
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    if any(_is_unsure(types, type) for argument in arguments for type in argument):
        return None
    phases = [
        _applicable(types, fitting, bindings, arguments, phase)
        for phase in (_PLAIN, _BOXING, _VARIABLE_ARITY)
    ]
    formals = next(filter(None, phases), {})
    best = [
        method
        for method, own in formals.items()
        if all(all(map(types.is_subtype, own, other)) for other in formals.values())
    ]
    if len(best) != 1:
        return None
    is_alone = {method for phase in phases for method in phase} == set(best)
    pairs = zip(arguments, formals[best[0]], strict=True)
    is_certain = all(_surely_fits(types, t, formal, best[0]) for argument, formal in pairs for t in argument)
    return best[0] if is_alone or is_certain else None


def _is_unsure(types: Types, type: JavaType) -> bool:
    """Whether it may have supertypes that are not known."""
    if type.element is not None:
        return _is_unsure(types, type.element)
    if type.is_approximate or type.function is not None:
        return True
    return type.cls is not None and types.is_partial(type.cls)


def _has_several_bounds(type: JavaType) -> bool:
    return any(len(parts(bounds)) > 1 for bounds in of_kind(type.variable, "type_bound"))


def _applicable(
    types: Types, methods: list[Method], bindings: Bindings, arguments: list[Argument], phase: int
) -> dict[Method, list[JavaType]]:
    """Each with the type of the parameter for each argument."""
    found = {}
    for method in methods:
        formals = [types.substitute(type, bindings) for type in types.parameters(method)]
        if phase == _VARIABLE_ARITY and method.is_variadic:
            formals = formals[:-1] + [formals[-1].element or UNKNOWN] * (len(arguments) + 1 - len(formals))
        if len(formals) == len(arguments) and all(
            _may_fit(types, type, formal, phase)
            for argument, formal in zip(arguments, formals, strict=True)
            for type in argument
        ):
            found[method] = formals
    return found


def _may_fit(types: Types, type: JavaType, formal: JavaType, phase: int) -> bool:
    if phase != _PLAIN:
        type = types.boxed(type) if formal.is_reference else types.unboxed(type)
    while type.element and formal.element and type.element.is_reference:
        type, formal = type.element, formal.element
    if formal.cls is not None and formal.cls.node is None and type.cls is not None:
        return types.may_extend(type.cls, formal.cls)
    return types.is_subtype(type, formal) or (type is UNKNOWN and formal.is_reference)


def _surely_fits(types: Types, type: JavaType, formal: JavaType, method: Method) -> bool:
    """The erasures are known to fit."""
    if type is NULL or not formal.is_reference:
        return True
    if formal.variable is not None and formal.variable not in type_parameters(method.node):
        return type.variable == formal.variable
    if type.element and formal.element:
        return _surely_fits(types, type.element, formal.element, method)
    if formal.cls is None or formal.cls.node is None or _has_several_bounds(formal):
        return False
    given = types.bindings(types.boxed(type))
    return all(
        _agrees(types, given.get(variable, types.vague), wanted, method)
        for variable, wanted in zip(type_parameters(formal.cls.node), formal.arguments, strict=False)
    )


def _agrees(types: Types, given: JavaType, wanted: JavaType, method: Method) -> bool:
    """As type arguments."""
    if wanted is types.vague or (
        wanted.variable in type_parameters(method.node) and wanted.cls is types.object
    ):
        return True
    if given.erasure != wanted.erasure or given is types.vague:
        return False
    if given.variable or wanted.variable:
        return given.variable == wanted.variable or wanted.variable in type_parameters(method.node)
    return all(_agrees(types, *pair, method) for pair in zip(given.arguments, wanted.arguments, strict=False))
