"""Variable arguments, as the slots that `libc/arguments.h` declares.

The caller stores each argument with its kind and size, so `va_arg` can check what it takes.
"""

from __future__ import annotations

from heapwright.forms.expressions import Constant, Expression, Register
from heapwright.forms.types import FLOAT, INT, INTEGER, NOTHING, POINTER, STRUCT, Field, Type
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.c.operands import OperandLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node

_END, _INTEGER, _FLOATING, _POINTER, _STRUCT = range(5)
_KINDS = {INTEGER: _INTEGER, FLOAT: _FLOATING, POINTER: _POINTER}
_KIND, _SIZE, _VALUE, _SLOT_SIZE = 0, 4, 16, 32
_MISSING = "{} takes an argument that was not passed"
_MISMATCH = "{} takes an argument of another type than was passed"


def pack(lowering: OperandLowering, values: list[Expression], types: list[Type], node: Node) -> Register:
    """The block of slots, which the caller releases. The value of a struct is the address of a copy."""
    cells: list[tuple[Field, Expression]] = []
    for number, (value, type) in enumerate(zip(values, types, strict=True)):
        start = number * _SLOT_SIZE
        cells += [
            (Field(f"kind{number}", start + _KIND, INT), Constant(_KINDS.get(type.kind, _STRUCT), INT)),
            (Field(f"size{number}", start + _SIZE, INT), Constant(type.size, INT)),
            (Field(f"value{number}", start + _VALUE, value.type if type.is_aggregate else type), value),
        ]
    cells.append((Field("end", len(values) * _SLOT_SIZE, INT), Constant(_END, INT)))
    layout = Type(STRUCT, "variable arguments", (len(values) + 1) * _SLOT_SIZE)
    layout.fields = [field for field, _ in cells]
    block = lowering.stack_temporary(layout, node)
    for field, value in cells:
        lowering.write(lowering.member(Place(layout, block), field), value, node)
    return block


def next_slot(lowering: OperandLowering, node: Node) -> Place:
    """The pointer at the start of a `va_list`, which is a pointer, a struct or an array of one struct."""
    type = lowering.type_of(node)
    if (type.target or type).kind != STRUCT:
        return lowering.place_of(node.core())
    start = lowering.inner_array(node)
    return Place(
        lowering.types.pointer_to(NOTHING), lowering.address(start) if start else lowering.value(node)
    )


def next_argument(lowering: OperandLowering, node: Node) -> Expression:
    """`va_arg`. An integer may be taken as a pointer of its size, or with the other signedness."""
    type, position = lowering.type_of(node), lowering.at(node)
    lowering.evaluate_lengths(type, node.children[:-1])
    pointer = next_slot(lowering, node.children[-1])
    slot = lowering.snapshot(lowering.read(pointer, node), position)
    kind, fits = lowering.read(Place(INT, slot, _KIND), node), Label()
    own = _KINDS.get(type.kind, _STRUCT)
    for code in (own, _INTEGER + _POINTER - own) if own in (_INTEGER, _POINTER) else (own,):
        lowering.when(binary("==", kind, Constant(code, INT), INT), lambda: lowering.jump(fits), node)
    lowering.undefined_if(binary("==", kind, Constant(_END, INT), INT), "invalid-deref", _MISSING, node)
    # A struct travels as its members do, so what is taken then may be just what was meant.
    is_struct = binary("==", kind, Constant(_STRUCT, INT), INT) if own != _STRUCT else Constant(1, INT)
    lowering.when(
        is_struct, lambda: lowering.unmodelled("a struct in place of a scalar argument", node), node
    )
    lowering.undefined("invalid-deref", _MISMATCH, position)
    lowering.place(fits)
    size = lowering.read(Place(INT, slot, _SIZE), node)
    lowering.undefined_if(binary("!=", size, Constant(type.size, INT), INT), "invalid-deref", _MISMATCH, node)
    lowering.write(pointer, lowering.address(Place(NOTHING, slot, _SLOT_SIZE)), node)
    return lowering.read(
        Place(lowering.types.pointer_to(type) if type.is_aggregate else type, slot, _VALUE), node
    )
