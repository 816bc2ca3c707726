"""The base of lowering: objects that can be read and written, and the ways in which a run may end."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from heapwright.forms.commands import (
    ALLOCA,
    LARGEST_LOCAL,
    OUTSIDE_ARRAY,
    STACK,
    Access,
    Allocate,
    Assign,
    Bulk,
    Fail,
    Input,
    Load,
    Store,
    Unmodelled,
)
from heapwright.forms.expressions import Bounded, Constant, Expression, Global, Register
from heapwright.forms.program import Function
from heapwright.forms.types import (
    ARRAY,
    BYTE,
    FLOAT,
    FUNCTION,
    INT,
    INTEGER,
    NOTHING,
    UNION,
    VOID,
    Field,
    Type,
)
from heapwright.frontends.builder import Label, binary, cast, is_zero
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.order import Ordering
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import has_volatile
from heapwright.frontends.c.unit import Unit
from heapwright.result import Position

A = TypeVar("A")
B = TypeVar("B")

_TOO_LARGE = f"{{}} needs a negative amount of stack, or more than {LARGEST_LOCAL >> 20} MB"


class AccessLowering(Ordering):
    """The value of a struct, an array or a function is its address."""

    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function)
        self.linker = linker
        self.types = linker.types
        self.unit = unit
        self.checks_overflow = checks_overflow
        self.lengths: dict[int, Expression] = {}  #: of variable-length arrays, by the expression's identity

    def at(self, node: Node) -> Position:
        if node.position is None:
            node.position = self.unit.position(node.cursor)
        return node.position

    def type_of(self, node: Node) -> Type:
        """The type of the node's value. libclang shows a parameter `int a[]` as an array throughout."""
        if node.type is None:
            node.type = self.types.decayed(self.types.of(node.cursor))
        return node.type

    def both(self, first: Callable[[], A], second: Callable[[], B], node: Node) -> tuple[A, B]:
        """Two operands that C leaves unsequenced, in GCC's order."""
        results: list[Any] = self.unsequenced([first, second], self.at(node))
        return results[0], results[1]

    # Ends of a run, and values that are not modelled

    def unmodelled(self, what: str, node: Node) -> Expression:
        self.end(Unmodelled(f"{what} is not modelled"), self.at(node))
        return NO_VALUE

    def undefined(self, id: str, message: str, position: Position) -> None:
        """C gives the run no meaning from here on. Under a property that is no fault, but it bars a proof."""
        if self.linker.rules.checks.is_competition:
            self.end(Unmodelled(message.replace("{}", "the code") + ", which is undefined"), position)
        else:
            self.end(Fail(id, message), position)

    def undefined_if(self, bad: Expression, id: str, message: str, node: Node) -> None:
        self.when(bad, lambda: self.undefined(id, message, self.at(node)), node)

    def when(self, test: Expression, action: Callable[[], object], node: Node) -> None:
        """Lowers the action for the runs in which a comparison holds."""
        if is_zero(test):
            return
        holds, done = Label(), Label()
        self.place(Label())  # What it tests is used again, so an input may not become a `Choice`.
        self.branch(test, holds, done, self.at(node))
        self.place(holds)
        action()
        self.place(done)

    def copy(self, target: Register, value: Expression, node: Node) -> None:
        """As `assign`, but the value may be used again."""
        self.emit(Assign(target, value), self.at(node))

    def opaque(self, type: Type, node: Node) -> Expression:
        result = self.temporary(type)
        self.emit(Input(result, ""), self.at(node))
        return result

    # Sizes and the stack

    def size(self, number: int) -> Constant:
        return Constant(number, self.types.size)

    def length_of(self, array: Type, node: Node) -> Expression:
        element = array.target or NOTHING
        if array not in self.types.variable_length:
            return self.size(array.size // element.size if element.size else 0)
        length = self.lengths.get(self.types.variable_length[array])
        return length or self.unmodelled("an array whose length another function gives", node)

    def size_of(self, type: Type, node: Node) -> Expression:
        if type not in self.types.variable_length:
            return self.size(type.size)
        element = self.size_of(type.target or NOTHING, node)
        return binary("*", self.length_of(type, node), element, self.types.size)

    def check_stack(self, count: Expression, unit: Expression, position: Position) -> None:
        """That `count` objects of `unit` bytes fit. A count that was negative has become a huge one."""
        if not self.linker.rules.stack or is_zero(unit):
            return
        size = self.types.size
        if not isinstance(unit, Constant):
            unit = binary("|", unit, binary("==", unit, self.size(0), size), size)
        is_too_large = binary(">", count, binary("/", self.size(LARGEST_LOCAL), unit, size), INT)
        if not is_zero(is_too_large):
            self.guard(is_too_large, Fail("stack-overflow", _TOO_LARGE), position)

    def allocate_local(
        self, register: Register, size: Expression, alignment: int, position: Position
    ) -> None:
        if isinstance(size, Constant):
            self.check_stack(size, self.size(1), position)
        self.emit(Allocate(register, size, STACK, register.type.target), position).alignment = alignment

    def alloca(self, size: Expression, node: Node, alignment: int = 0) -> Register:
        alignment = max(alignment, 2 * self.types.pointer_size)
        size, result = cast(size, self.types.size), self.temporary(self.types.pointer_to(NOTHING))
        self.check_stack(size, self.size(1), self.at(node))
        self.emit(Allocate(result, size, ALLOCA, None), self.at(node)).alignment = alignment
        return result

    # Places

    def member(self, record: Place, field: Field) -> Place:
        place = record.part(field.type, field.offset, field.name)
        place.bits = self.types.bit_fields.get(field)
        if record.type.kind == UNION:
            self.linker.note_retyped(field.type)
        place.is_last = record.is_last and (record.type.kind == UNION or field is record.type.fields[-1])
        if field.type.kind == ARRAY and self._has_bounds(place):
            start = self.pointer_to(place)
            place.bounded = (Bounded(start, start.type, field.type.size, place.is_last), 0)
        return place

    def _has_bounds(self, array: Place) -> bool:
        """Whether an array member has narrower bounds than what lies around it."""
        base, size = array.base, array.type.size
        if not self.linker.rules.inner_bounds or self.function.is_model or not size:
            return False
        is_variable = isinstance(base, Global) or (isinstance(base, Register) and base.in_memory)
        is_whole = array.is_last or (is_variable and size == (base.type.target or NOTHING).size)
        return not isinstance(base, Constant) and (array.offset != 0 or not is_whole)

    def check_indices(self, place: Place, node: Node) -> None:
        """An access stays in its array, also where the block goes on behind that."""
        for index, length in place.indices:
            self.check_extent(binary(">=", cast(index, self.types.size), length, INT), node)
        for index, length in place.overruns:
            is_beyond = binary(">=", cast(index, self.types.size), length, INT)
            self.when(is_beyond, lambda: self._touch(place, node), node)

    def _touch(self, place: Place, node: Node) -> None:
        """Checks that the place lies within the bounds of its pointer, and does no more."""
        type = BYTE if place.bits or place.type.is_aggregate else place.type
        self.emit(Load(self.temporary(type), self.pointer_to(place), 0, type), self.at(node))

    def check_extent(self, is_outside: Expression, node: Node) -> None:
        if self.linker.rules.inner_bounds and not is_zero(is_outside):
            self.guard(is_outside, Fail("invalid-deref", OUTSIDE_ARRAY), self.at(node))

    def address(self, place: Place) -> Expression:
        """For an access here and now, whose indices have been checked."""
        return self._offset(place.base, place.offset, place.type)

    def pointer_to(self, place: Place) -> Expression:
        """An address that escapes. It keeps the bounds of the array member that it lies in."""
        base, offset = place.bounded or (place.base, place.offset)
        return self._offset(base, offset, place.type)

    def _offset(self, base: Expression, offset: int, type: Type) -> Expression:
        difference = self.types.difference
        return binary("+", base, Constant(difference.wrap(offset), difference), self.types.pointer_to(type))

    def read(self, place: Place, node: Node) -> Expression:
        if place.is_register:
            return place.base
        if place.type.kind == ARRAY:
            return self.pointer_to(place)
        self.check_indices(place, node)
        may_change = self._may_change(place, node)
        if may_change and place.type.kind not in (INTEGER, FLOAT):
            self.unmodelled("beside annotations, a read of a `volatile` pointer or struct", node)
        if place.type.is_aggregate or place.type.kind in (FUNCTION, VOID):
            return self.address(place)
        result = self.temporary(place.type)
        self._access(Load(result, place.base, place.offset, place.type), place, node)
        return self.opaque(place.type, node) if may_change else result

    def _may_change(self, place: Place, node: Node) -> bool:
        """In ACSL each read of a `volatile` object may give any value. No device knows of a local one."""
        is_local = isinstance(place.base, Register) and place.base.in_memory
        if (
            is_local
            or not (self.unit.says_volatile or self.unit.is_annotated)
            or not has_volatile(node.cursor)
        ):
            return False
        notes = self.linker.annotations(self.unit)
        if notes and (notes.contracts or notes.inner) and not self.function.is_model:
            return True
        self.linker.assume("only the program changes its `volatile` objects")
        return False

    def write(self, place: Place, value: Expression, node: Node) -> Expression:
        """Returns the value that the place now holds."""
        if place.is_register and isinstance(place.base, Register):
            self.assign(place.base, value, self.at(node))
            return place.base
        self.check_indices(place, node)
        if place.type.is_aggregate:
            self.emit(Bulk("copy", [self.address(place), value, self.size(place.type.size)]), self.at(node))
            return self.address(place)
        self._access(Store(place.base, place.offset, place.type, value), place, node)
        return value

    def _access(self, command: Access, place: Place, node: Node) -> None:
        command.owner, command.field = place.owner, place.path
        self.emit(command, self.at(node))
