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
from heapwright.frontends.java.elements import classify_tokens, compare_tokens, may_be_stand_in, may_be_token
from heapwright.frontends.java.nodes import bare, child, name_of, operator_of, parts
from heapwright.frontends.java.values import Value, compare


def identity(code: CallLowering, operator: str, left: Value, right: Value, node: Node) -> Value:
    if left.type is NULL or right.type is NULL:
        if code.cls.unit.is_users and not _is_asserted(node):
            code.linker.null_tests.add(code.at(node))
        return Value(compare(operator, (right if left.type is NULL else left).expression, 0), BOOLEAN)
    if left.type.machine.kind != right.type.machine.kind:
        return code.unmodelled(f"`{operator}` on `{left.type}` and `{right.type}`", node)
    for value, cls in ((left, right.type.cls), (right, left.type.cls)):
        if cls is not None and cls.unit.is_users and may_be_stand_in(code, value, cls, False):
            return code.unmodelled(f"whether a client's `{value.type}` is this `{cls.name}`", node)
    plain = compare("==", left.expression, right.expression)
    shared, has_token = (
        _shared_classes(code, left, right),
        may_be_token(code, left) or may_be_token(code, right),
    )
    if not shared and not has_token:
        return Value(compare(operator, left.expression, right.expression), BOOLEAN)
    result, done = code.temporary(BOOL), Label()
    code.emit(Assign(result, Constant(1, BOOL)), code.at(node))
    different = Label()
    if has_token:
        compare_tokens(code, left, right, done, different, node)
    code.branch(plain, done, different, code.at(node))
    code.place(different)
    code.emit(Assign(result, Constant(0, BOOL)), code.at(node))
    for side in (left, right):
        code.unless(compare("!=", side.expression, 0), done, node)
    for cls in shared:
        other = Label()
        for side in (side for side in (left, right) if side.type.cls is not cls):
            code.unless(compare("==", code.tag_of(side, node), code.linker.tag(cls)), other, node)
        if _has_no_identity(cls):
            code.unmodelled(f"the identity of a {'lambda' if cls.is_lambda else 'stream'}", node)
        else:
            code.invoke(cls.named("same")[0], [left, right], result, node)
        code.jump(done)
        code.place(other)
    code.place(done)
    return Value(compare("!=" if operator == "==" else "==", result, 0), BOOLEAN)


def same_class(code: CallLowering, node: Node) -> Value | None:
    """For `a.getClass() == b.getClass()`, where one is of the user's. None for any other expression."""
    calls = [bare(child(node, side)) for side in ("left", "right")]
    if operator_of(node) not in ("==", "!=") or not all(map(_asks_for_class, calls)):
        return None
    values = []
    for call in calls:
        owner = call.child_by_field_name("object")
        values.append(code.kept(code.value(owner), [node]) if owner else code.own_object(code.cls, call))
        code.refuse_null(values[-1], call)
    classes = [value.type.cls for value in values if value.type.cls and not value.type.cls.is_enum]
    own = [cls for cls in classes if cls.unit.is_users and cls.node and not cls.is_interface]
    if len(classes) < 2 or not own:
        return code.unmodelled("this comparison of classes", node)
    code.demands.tags = True
    for value in (value for value in values if may_be_token(code, value)):
        classify_tokens(code, value, own[0], tested := Label(), False, node)
        code.place(tested)
    one, other = (code.tag_of(value, node) for value in values)
    return Value(compare(operator_of(node), one, other), BOOLEAN)


def _asks_for_class(node: Node) -> bool:
    return (
        node.type == "method_invocation"
        and name_of(node) == "getClass"
        and not parts(child(node, "arguments"))
    )


def _is_asserted(node: Node) -> bool:
    while node.parent is not None and not node.type.endswith("_statement"):
        node = node.parent
    return node.type == "assert_statement"


def _has_no_identity(cls: Class) -> bool:
    return cls.is_lambda or (cls.unit.is_model and cls.name in ("InputStream", "PrintStream"))


def _shared_classes(code: CallLowering, left: Value, right: Value) -> list[Class]:
    """Those that both objects may have. A model compares strings and boxes only as a shortcut to `equals`."""
    classes = [side.type.cls for side in (left, right) if side.type.cls is not None]
    if len(classes) < 2:
        return []
    possible = [
        cls
        for cls in code.linker.classes
        if (code.is_value_class(cls) or _has_no_identity(cls))
        and all(side.node is None or side in code.types.ancestors(cls) for side in classes)
    ]
    lambdas = list(filter(_has_no_identity, possible))
    if code.function.is_model:
        return lambdas
    if any(map(code.is_value_class, classes)):
        return possible
    code.demands.compares_objects |= all(cls.unit.is_model or cls.node is None for cls in classes)
    return possible if code.demands.makes_values else lambdas
