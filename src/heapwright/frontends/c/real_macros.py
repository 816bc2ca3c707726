"""The macros of `math.h`, which take a number of any width, and the built-ins behind `INFINITY` and `NAN`."""

from __future__ import annotations

from heapwright.forms.expressions import Constant, Expression
from heapwright.forms.types import FLOAT
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.tree import Node

_SUFFIXES = ("f", "", "l")
_INFINITIES = frozenset(f"__builtin_{name}{suffix}" for name in ("inf", "huge_val") for suffix in _SUFFIXES)
_NANS = frozenset(f"__builtin_nan{suffix}" for suffix in _SUFFIXES)
_FUNCTIONS = {"isnan": "isnan", "isinf": "isinf", "finite": "isfinite", "signbit": "signbit"}
_COMPARISONS = ("isgreater", "isgreaterequal", "isless", "islessequal", "islessgreater", "isunordered")
_BY_WIDTH = ("isnormal", "fpclassify")
#: The test that a name stands for. glibc has most of them as functions too, one for each width.
_TESTS = {
    **{
        f"{mark}{name}{suffix}": test
        for name, test in _FUNCTIONS.items()
        for mark in ("", "__")
        for suffix in _SUFFIXES
    },
    **{name: name for name in ("isfinite", "isinf_sign", *_COMPARISONS, *_BY_WIDTH)},
}


def lower(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression | None:
    """The value of a call of the function `name`, or None if it is none of these."""
    type, written = lowering.type_of(node), node.children[0].core().name
    if written in _INFINITIES or (written in _NANS and _is_empty(lowering, arguments[0].core())):
        from heapwright.forms.floats import encode

        return Constant(encode(float("inf" if written in _INFINITIES else "nan"), type), type)
    if name not in _TESTS or not arguments:
        return None
    test, operand = _TESTS[name], lowering.type_of(arguments[-1])
    suffix = {24: "f", 53: ""}.get(operand.precision, "l") if test in _BY_WIDTH else ""
    model = lowering.linker.model(f"__real_{test}{suffix}")
    assert model is not None
    types = [lowering.types.of(parameter) for parameter in clang.parameters(model.cursor)]
    if len(types) != len(arguments) or (operand.kind != FLOAT and test not in _COMPARISONS):
        return None
    if operand.precision > types[-1].precision:
        return lowering.unmodelled(f"`{name}` of a `{operand}`", node)
    values = lowering.arguments(arguments)
    values = [lowering.convert(value, wanted, node) for value, wanted in zip(values, types, strict=True)]
    return lowering.model_call(f"__real_{test}{suffix}", values, type, node)


def _is_empty(lowering: Invocation, text: Node) -> bool:
    return text.kind == tree.STRING_LITERAL and lowering.string(text) == b"\0"
