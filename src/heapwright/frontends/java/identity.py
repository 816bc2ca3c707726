"""Lowers `==` on references.

The model makes a new object for each string, box and lambda, where the virtual machine shares some. So two
different objects of such a class may be one: its model's `same` decides, or the run is `unknown`.
"""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Assign
from heapwright.forms.expressions import Constant
from heapwright.forms.types import BOOL
from heapwright.frontends.builder import Label
from heapwright.frontends.java.calls import CallLowering
from heapwright.frontends.java.declarations import BOOLEAN, NULL, Class
from heapwright.frontends.java.values import Value, compare


def identity(code: CallLowering, operator: str, left: Value, right: Value, node: Node) -> Value:
    if left.type is NULL or right.type is NULL:
        return Value(compare(operator, (right if left.type is NULL else left).expression, 0), BOOLEAN)
    if left.type.machine.kind != right.type.machine.kind:
        return code.unmodelled(f"`{operator}` on `{left.type}` and `{right.type}`", node)
    plain = compare("==", left.expression, right.expression)
    if not (shared := _shared_classes(code, left, right)):
        return Value(compare(operator, left.expression, right.expression), BOOLEAN)
    result, done = code.temporary(BOOL), Label()
    code.emit(Assign(result, Constant(1, BOOL)), code.at(node))
    code.branch(plain, done, different := Label(), code.at(node))
    code.place(different)
    code.emit(Assign(result, Constant(0, BOOL)), code.at(node))
    for side in (left, right):
        code.unless(compare("!=", side.expression, 0), done, node)
    for cls in shared:
        other = Label()
        for side in (side for side in (left, right) if side.type.cls is not cls):
            code.unless(compare("==", code.tag_of(side, node), code.linker.tag(cls)), other, node)
        if cls.is_lambda:
            code.unmodelled("the identity of a lambda", node)
        else:
            code.invoke(cls.named("same")[0], [left, right], result, node)
        code.jump(done)
        code.place(other)
    code.place(done)
    return Value(compare("!=" if operator == "==" else "==", result, 0), BOOLEAN)


def _shared_classes(code: CallLowering, left: Value, right: Value) -> list[Class]:
    """Those that both objects may have. A model compares strings and boxes only as a shortcut to `equals`."""
    classes = [side.type.cls for side in (left, right) if side.type.cls is not None]
    if len(classes) < 2:
        return []
    possible = [
        cls
        for cls in code.linker.classes
        if (code.is_value_class(cls) or cls.is_lambda)
        and all(side.node is None or side in code.types.ancestors(cls) for side in classes)
    ]
    lambdas = [cls for cls in possible if cls.is_lambda]
    if code.function.is_model:
        return lambdas
    if any(map(code.is_value_class, classes)):
        return possible
    code.demands.compares_objects |= all(cls.unit.is_model or cls.node is None for cls in classes)
    return possible if code.demands.makes_values else lambdas
