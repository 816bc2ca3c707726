"""The methods that every enum has. A constant is one more than its ordinal, and null is zero."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.expressions import Constant
from heapwright.forms.types import INT
from heapwright.frontends.builder import binary
from heapwright.frontends.java.declarations import INT_TYPE, Class
from heapwright.frontends.java.names import NameLowering
from heapwright.frontends.java.values import Value

ENUM_METHODS = ("ordinal", "values")


def enum_method(code: NameLowering, cls: Class, name: str, receiver: Value | None, node: Node) -> Value:
    """A call without arguments. Without a receiver, `ordinal` is that of `this`."""
    if name == "values":
        code.trigger(cls, node)
        constants = [Value(Constant(number, INT), cls.type) for number in range(1, len(cls.constants) + 1)]
        return code.array_from(code.types.array_of(cls.type), constants, node)
    constant = receiver or code.own_object(cls, node)
    code.refuse_null(constant, node)
    code.assume_ordinal(constant, node)
    return Value(binary("-", constant.expression, Constant(1, INT), INT), INT_TYPE)
