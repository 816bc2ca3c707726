"""Under `--assume-externals`, stands in for a function that has no body, model or contract.

It returns any value, may write what its non-const pointers point to, and frees nothing. A direct call is
lowered in place, where the types of variable arguments are known. The body serves calls through pointers.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.commands import Input, Intrinsic, Return, Unmodelled
from heapwright.forms.expressions import Choice, Constant, Expression
from heapwright.forms.types import FLOAT, FUNCTION, INT, INTEGER, NOTHING, POINTER, STRUCT, VOID, Type
from heapwright.frontends.builder import binary, is_true
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.registry import refusal
from heapwright.frontends.c.tree import Node

_NO_PROTOTYPE = 110


class Argument(NamedTuple):
    value: Expression
    type: Type
    is_read_only: bool = False
    most: int = -1  #: how many bytes it points to, where the call shows that


def lower_call(lowering: Invocation, name: str, node: Node, arguments: list[Node]) -> Expression:
    type, values = lowering.type_of(node), lowering.arguments(arguments)
    passed = [
        Argument(
            value, lowering.type_of(argument), _points_to_const(argument.cursor), _extent(lowering, argument)
        )
        for value, argument in zip(values, arguments, strict=True)
    ]
    _act(lowering, name, passed, node)
    if not type.is_aggregate:
        return _result(lowering, name, type, node)
    return _forget(lowering, lowering.scratch(type, node), type, node)


def lower_body(lowering: Invocation, cursor: Cursor) -> None:
    """The function's parameters must have been declared."""
    function, node, signature = lowering.function, Node(cursor), lowering.types.of(cursor)
    name, position = node.name, function.position
    function.is_model = True
    if reason := refusal(name):
        lowering.end(Unmodelled(reason), position)
    if signature in lowering.types.named_parameters or clang.cursor_type(cursor).kind == _NO_PROTOTYPE:
        lowering.unmodelled(
            f"a call through a pointer of `{name}`, whose arguments are not all declared,", node
        )
    registers = function.parameters[function.result.is_aggregate :]
    passed = [
        Argument(register, lowering.type_of(Node(parameter)), _points_to_const(parameter))
        for register, parameter in zip(registers, clang.parameters(cursor), strict=False)
    ]
    _act(lowering, name, passed, node)
    if function.result.is_aggregate:
        _forget(lowering, function.parameters[0], function.result, node)
    is_plain = function.result.kind != VOID and not function.result.is_aggregate
    lowering.end(Return(_result(lowering, name, function.result, node) if is_plain else None), position)
    lowering.finish()


def _points_to_const(cursor: Cursor) -> bool:
    """libclang shows a parameter `const int a[]` as a const array."""
    type = clang.canonical_type(clang.cursor_type(cursor))
    target = clang.pointee_type(type)
    return bool(clang.is_const(target if target.kind else type))


def _extent(lowering: Invocation, argument: Node) -> int:
    """`&s.count` points to that member alone, and `&a[1]` to the rest of its array."""
    core = argument.core()
    if core.operator != "&" or core.children[0].bare().kind != tree.MEMBER:
        return -1
    type = lowering.types.of(core.children[0].cursor)
    return -1 if type.is_aggregate else type.size


def _holds_function(type: Type, seen: set[Type]) -> bool:
    if type.kind == FUNCTION or type in seen:
        return type.kind == FUNCTION
    seen.add(type)
    parts = [type.target] if type.target else [field.type for field in type.fields]
    return any(_holds_function(part, seen) for part in parts)


def _act(lowering: Invocation, name: str, arguments: list[Argument], node: Node) -> None:
    lowering.linker.assume(
        f"`{name}` returns any value, may write through its non-const pointers, and frees nothing"
    )
    pointers = [argument for argument in arguments if argument.type.kind == POINTER]
    for value, type, _, _ in arguments:
        fields = (
            [field for field in type.scalars() if field.type.kind == POINTER] if type.is_aggregate else []
        )
        pointers += [Argument(lowering.read(Place(f.type, value, f.offset), node), f.type) for f in fields]
    pointers = [pointer for pointer in pointers if not isinstance(pointer.value, Constant)]
    for pointer in pointers:
        _refuse_callback(lowering, name, pointer, node)
    for pointer in pointers:
        if not pointer.is_read_only:
            _write(lowering, name, pointer, node)


def _refuse_callback(lowering: Invocation, name: str, pointer: Argument, node: Node) -> None:
    """The type may show a function at any distance. Behind a `void *`, only a near one is seen."""
    suspect = pointer.value
    if not _holds_function(pointer.type, set()):
        suspect = lowering.temporary(INT)
        lowering.emit(Intrinsic(suspect, "shows_function", [pointer.value]), lowering.at(node))
    what = f"a function that `{name}` is given, and may call,"
    lowering.when(is_true(suspect), lambda: lowering.unmodelled(what, node), node)


def _write(lowering: Invocation, name: str, pointer: Argument, node: Node) -> None:
    """An integer that it writes is an input, so that a counterexample may depend on it."""
    size_type, target = lowering.types.size, pointer.type.target or NOTHING
    values = [pointer.value, Constant(size_type.wrap(pointer.most), size_type)]
    written = lowering.model_call("__external_write", values, size_type, node)

    def store() -> None:
        number = lowering.temporary(target)
        lowering.emit(Input(number, f"unusual write by {name}"), lowering.at(node))
        lowering.write(Place(target, pointer.value), number, node)

    if target.kind == INTEGER:
        lowering.when(binary(">=", written, lowering.size(target.size), INT), store, node)


def _result(lowering: Invocation, name: str, type: Type, node: Node) -> Expression:
    """A pointer that can be followed is NULL or not modelled: an invented address would be a false alarm."""
    if type.kind == VOID:
        return NO_VALUE
    result, position = lowering.temporary(type), lowering.at(node)
    is_handle = type.target is not None and type.target.kind == STRUCT and not type.target.size
    if type.kind == POINTER and not is_handle:
        lowering.copy(result, Constant(0, type), node)
        lowering.when(Choice(name), lambda: lowering.emit(Input(result, ""), position), node)
    else:
        lowering.emit(Input(result, "" if type.kind == FLOAT else name), position)
    return result


def _forget(lowering: Invocation, space: Expression, type: Type, node: Node) -> Expression:
    lowering.emit(Intrinsic(None, "havoc", [space, lowering.size(type.size)]), lowering.at(node))
    return space
