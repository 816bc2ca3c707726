"""Atomic operations: C11's, GCC's `__atomic` and its older `__sync`. With one thread they are plain ones."""

from __future__ import annotations

from functools import partial

from heapwright.forms.expressions import Constant, Expression
from heapwright.forms.types import BOOL, BYTE, FLOAT, INT, NOTHING, POINTER
from heapwright.frontends.builder import Label, binary, cast, is_true
from heapwright.frontends.c import internals
from heapwright.frontends.c.operands import OperandLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import integer_type

_OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "nand": "&", "min": "<", "max": ">"}
_GNU = [
    *(f"fetch_{name}" for name in (*_OPERATORS, "udec", "uinc")),
    *(f"{name}_fetch" for name in _OPERATORS),
    *(name + suffix for name in ("compare_exchange", "exchange", "load", "store") for suffix in ("", "_n")),
    *("clear", "test_and_set"),
]
_C11 = [
    *(f"fetch_{name}" for name in _OPERATORS),
    *("compare_exchange_strong", "compare_exchange_weak", "exchange", "init", "load", "store"),
]
#: The built-ins that are expressions of their own, in clang's order.
EXPRESSIONS = sorted(f"__atomic_{name}" for name in _GNU) + sorted(f"__c11_atomic_{name}" for name in _C11)


def _operands(lowering: OperandLowering, nodes: list[Node], node: Node) -> tuple[Place, list[Expression]]:
    """The object that the first points to, and the values of the others."""
    values = lowering.unsequenced([partial(lowering.held, part) for part in nodes[::-1]], lowering.at(node))
    return Place(lowering.type_of(nodes[0]).target or NOTHING, values[-1]), values[-2::-1]


def expression(lowering: OperandLowering, node: Node) -> Expression:
    """The children are the address, the memory order, a value, a second order, a second value, and `weak`."""
    number = internals.atomic_operation(node.cursor)
    if number >= len(EXPRESSIONS):
        return lowering.unmodelled("an atomic operation with a scope", node)
    is_c11, operation = EXPRESSIONS[number].startswith("__c11"), EXPRESSIONS[number].split("atomic_")[1]
    place, values = _operands(lowering, node.children, node)
    is_indirect = not is_c11 and not operation.endswith("_n")

    def given(index: int) -> Expression:
        return lowering.read(Place(place.type, values[index]), node) if is_indirect else values[index]

    if operation in ("clear", "test_and_set"):
        old = _exchange(lowering, Place(BYTE, place.base), Constant(operation != "clear", BYTE), node)
        return cast(is_true(old), BOOL)
    if operation.startswith("load"):
        old = lowering.read(place, node)
        return lowering.write(Place(place.type, values[1]), old, node) if is_indirect else old
    if operation.startswith(("store", "init")):
        return lowering.write(place, given(-1), node)
    if operation.startswith("exchange"):
        old = _exchange(lowering, place, given(1), node)
        return lowering.write(Place(place.type, values[2]), old, node) if is_indirect else old
    if operation.startswith("compare"):
        is_weak = Constant(operation.endswith("weak"), INT) if is_c11 else values[4]
        return _compare_exchange(lowering, place, Place(place.type, values[1]), given(3), is_weak, node)
    amount = values[1]
    if is_c11 and place.type.kind == POINTER:
        stride = lowering.stride(place.type, node)
        amount = binary("*", cast(amount, stride.type), stride, stride.type)
    return _modify(lowering, place, operation, amount, node)


def sync(lowering: OperandLowering, operation: str, node: Node, arguments: list[Node]) -> Expression:
    """A call of `__sync_OPERATION`."""
    place, values = _operands(lowering, arguments, node)
    if operation == "lock_release":
        return lowering.write(place, Constant(0, place.type), node)
    if operation in ("lock_test_and_set", "swap"):
        return _exchange(lowering, place, values[0], node)
    if not operation.endswith("compare_and_swap"):
        return _modify(lowering, place, operation.replace("_and_", "_", 1), values[0], node)
    old = lowering.read(place, node)
    is_equal = binary("==", old, values[0], INT)
    lowering.when(is_equal, lambda: lowering.write(place, values[1], node), node)
    return cast(is_equal, BOOL) if operation.startswith("bool") else old


def _exchange(lowering: OperandLowering, place: Place, new: Expression, node: Node) -> Expression:
    old = lowering.read(place, node)
    if place.type.is_aggregate:
        old = lowering.write(Place(place.type, lowering.scratch(place.type, node)), old, node)
    lowering.write(place, new, node)
    return old


def _compare_exchange(
    lowering: OperandLowering,
    place: Place,
    expected: Place,
    new: Expression,
    is_weak: Expression,
    node: Node,
) -> Expression:
    """It compares bytes. A weak one may fail for no reason."""
    bits = place.type if place.type.kind == POINTER else integer_type(place.type.size, place.type.signed)
    if bits.size > 16:
        return lowering.unmodelled(f"an atomic comparison of `{place.type}`", node)
    old, wanted = (lowering.read(Place(bits, part.base), node) for part in (place, expected))
    result, fails, done = lowering.temporary(BOOL), Label(), Label()

    def fail_if(test: Expression) -> None:
        lowering.when(test, lambda: lowering.jump(fails), node)

    fail_if(binary("!=", old, wanted, INT))
    lowering.when(is_true(is_weak), lambda: fail_if(is_true(lowering.opaque(BOOL, node))), node)
    lowering.write(place, new, node)
    lowering.copy(result, Constant(1, BOOL), node)
    lowering.jump(done)
    lowering.place(fails)
    lowering.write(Place(bits, expected.base), old, node)
    lowering.copy(result, Constant(0, BOOL), node)
    lowering.place(done)
    return result


def _modify(
    lowering: OperandLowering, place: Place, operation: str, amount: Expression, node: Node
) -> Expression:
    """`fetch_add`, `add_fetch` and their kin. Integers wrap, and a pointer moves by bytes."""
    name, type = operation.removeprefix("fetch_").removesuffix("_fetch"), place.type
    if name not in _OPERATORS or type.is_aggregate or (type.kind == FLOAT and name not in ("add", "sub")):
        return lowering.unmodelled(f"the atomic operation `{operation}` on `{type}`", node)
    old, operator = lowering.read(place, node), _OPERATORS[name]
    if name in ("min", "max"):
        best = lowering.temporary(type)
        lowering.copy(best, old, node)
        lowering.when(binary(operator, amount, old, INT), lambda: lowering.copy(best, amount, node), node)
        new: Expression = best
    elif type.kind == FLOAT:
        new = lowering.arithmetic(operator, old, amount, type, node)
    else:
        new = binary(operator, old, amount, type)
        new = binary("^", new, Constant(type.wrap(-1), type), type) if name == "nand" else new
    lowering.write(place, new, node)
    return old if operation.startswith("fetch_") else new
