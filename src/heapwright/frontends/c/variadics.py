"""Variable arguments, as the slots that `libc/arguments.h` declares.

The caller stores each argument with its kind and size, so `va_arg` can check what it takes.
"""

from __future__ import annotations

from heapwright.forms.expressions import Constant, Expression, Register
from heapwright.forms.types import FLOAT, INT, INTEGER, NOTHING, POINTER, STRUCT, Field, Type
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.c.initialisers import InitialiserLowering
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node

_END, _INTEGER, _FLOATING, _POINTER, _STRUCT = range(5)
_KINDS = {INTEGER: _INTEGER, FLOAT: _FLOATING, POINTER: _POINTER}
_KIND, _SIZE, _VALUE, _SLOT_SIZE = 0, 4, 16, 32


class VariadicLowering(InitialiserLowering):
    slots: Register | None = None  #: the hidden last parameter of a variadic function

    def pack(self, values: list[Expression], types: list[Type], node: Node) -> Register:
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
        block = self.stack_temporary(layout, node)
        for field, value in cells:
            self.write(self.member(Place(layout, block), field), value, node)
        return block

    def _next_slot(self, node: Node) -> Place:
        """The pointer at the start of a `va_list`, which is an array on some targets."""
        type = self.types.pointer_to(NOTHING)
        if (self.type_of(node).target or self.type_of(node)).kind != STRUCT:
            return self.place_of(node.core())
        return Place(type, self.value(node))

    def start_arguments(self, list_node: Node, node: Node) -> Expression:
        if self.slots is None:
            return self.unmodelled("`va_start` outside a variadic function", node)
        self.write(self._next_slot(list_node), self.slots, node)
        return NO_VALUE

    def end_arguments(self, list_node: Node, node: Node) -> Expression:
        place = self._next_slot(list_node)
        self.write(place, Constant(0, place.type), node)
        return NO_VALUE

    def copy_arguments(self, target: Node, source: Node, node: Node) -> Expression:
        slot = self.read(self._next_slot(source), source)
        self.write(self._next_slot(target), self.snapshot(slot, self.at(node)), node)
        return NO_VALUE

    def next_argument(self, node: Node) -> Expression:
        """`va_arg`. An integer may be taken as a pointer of its size, or with the other signedness."""
        type, position = self.type_of(node), self.at(node)
        pointer = self._next_slot(node.children[-1])
        slot = self.snapshot(self.read(pointer, node), position)
        kind = self.read(Place(INT, slot, _KIND), node)
        is_missing = binary("==", kind, Constant(_END, INT), INT)
        self.undefined_if(is_missing, "invalid-deref", "{} takes an argument that was not passed", node)
        mismatch, fits = "{} takes an argument of another type than was passed", Label()
        for code in (
            (_INTEGER, _POINTER) if type.kind in (INTEGER, POINTER) else (_KINDS.get(type.kind, _STRUCT),)
        ):
            other = Label()
            self.branch(binary("==", kind, Constant(code, INT), INT), fits, other, position)
            self.place(other)
        self.undefined("invalid-deref", mismatch, node)
        self.place(fits)
        size = self.read(Place(INT, slot, _SIZE), node)
        self.undefined_if(binary("!=", size, Constant(type.size, INT), INT), "invalid-deref", mismatch, node)
        self.write(pointer, self.address(Place(NOTHING, slot, _SLOT_SIZE)), node)
        return self.read(
            Place(self.types.pointer_to(type) if type.is_aggregate else type, slot, _VALUE), node
        )
