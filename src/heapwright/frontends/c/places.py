"""The base of lowering: objects that can be read and written, and arithmetic with its checks."""

from __future__ import annotations

from heapwright.forms.commands import OUTSIDE_ARRAY, Access, Bulk, Fail, Input, Load, Stop, Store, Unmodelled
from heapwright.forms.expressions import (
    COMPARISONS,
    Binary,
    Constant,
    Expression,
    Overflows,
    Register,
    compute,
)
from heapwright.forms.program import Function
from heapwright.forms.types import (
    ARRAY,
    BOOL,
    BYTE,
    FLOAT,
    FUNCTION,
    INT,
    INTEGER,
    POINTER,
    UNION,
    VOID,
    Field,
    Type,
)
from heapwright.frontends.builder import Label, binary, cast, is_true, is_zero
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.order import Ordering
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.unit import Unit
from heapwright.result import Position

NO_VALUE = Constant(0, INT)
_WIDE = Type(INTEGER, "unsigned __int128", 16)
_SIGNED_WIDE = Type(INTEGER, "__int128", 16, True)


class Place:
    """A register, or else the object at `offset` bytes from `base`."""

    def __init__(self, type: Type, base: Expression, offset: int = 0, is_register: bool = False) -> None:
        self.type = type
        self.base = base
        self.offset = offset
        self.is_register = is_register
        self.owner: Type | None = None
        self.path = ""
        self.bits: tuple[int, int] | None = None
        #: Whether it may reach to the end of its block, as the last array of a struct may by custom.
        self.is_last = True
        self.indices: list[tuple[Expression, int]] = []  #: on the way here, each with the length of its array

    def part(self, type: Type, offset: int, step: str) -> Place:
        inner = Place(type, self.base, self.offset + offset)
        inner.owner = self.owner or self.type
        inner.path = self.path + ("." if self.path and step[:1] not in ("", "[") else "") + step
        inner.indices = self.indices
        return inner


class PlaceLowering(Ordering):
    """The value of a struct, an array or a function is its address."""

    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function)
        self.linker = linker
        self.types = linker.types
        self.unit = unit
        self.checks_overflow = checks_overflow

    def at(self, node: Node) -> Position:
        return self.unit.position(node.cursor)

    def type_of(self, node: Node) -> Type:
        """The type of the node's value. libclang shows a parameter `int a[]` as an array throughout."""
        return self.types.decayed(self.types.of(node.cursor))

    def size(self, number: int) -> Constant:
        return Constant(number, self.types.size)

    def unmodelled(self, what: str, node: Node) -> Expression:
        self.end(Unmodelled(f"{what} is not modelled"), self.at(node))
        return NO_VALUE

    def undefined(self, id: str, message: str, node: Node) -> None:
        """C gives the run no meaning from here on. Under a property that is no fault, but it bars a proof."""
        if self.linker.rules.checks.is_competition:
            self.end(
                Unmodelled(message.replace("{}", "an expression") + ", which is undefined"), self.at(node)
            )
        else:
            self.end(Fail(id, message), self.at(node))

    def undefined_if(self, bad: Expression, id: str, message: str, node: Node) -> None:
        failing, fine = Label(), Label()
        self.place(Label())  # What it tests is used again, so an input may not become a `Choice`.
        self.branch(bad, failing, fine, self.at(node))
        self.place(failing)
        self.undefined(id, message, node)
        self.place(fine)

    def opaque(self, type: Type, node: Node) -> Expression:
        result = self.temporary(type)
        self.emit(Input(result, ""), self.at(node))
        return result

    def member(self, record: Place, field: Field) -> Place:
        place = record.part(field.type, field.offset, field.name)
        place.bits = self.types.bit_fields.get(field)
        place.is_last = record.is_last and (record.type.kind == UNION or field is record.type.fields[-1])
        return place

    def check_indices(self, place: Place, node: Node) -> None:
        """An access stays in its array, also where the block goes on behind that."""
        for index, length in place.indices:
            self.check_extent(binary(">=", cast(index, self.types.size), self.size(length), INT), node)

    def check_extent(self, is_outside: Expression, node: Node) -> None:
        if self.linker.rules.inner_bounds and not is_zero(is_outside):
            self.guard(is_outside, Fail("invalid-deref", OUTSIDE_ARRAY), self.at(node))

    def address(self, place: Place) -> Expression:
        type = self.types.pointer_to(place.type)
        return binary("+", place.base, Constant(place.offset, self.types.difference), type)

    def read(self, place: Place, node: Node) -> Expression:
        if place.is_register:
            return place.base
        if place.type.kind != ARRAY:
            self.check_indices(place, node)
        if place.type.is_aggregate or place.type.kind in (FUNCTION, VOID):
            return self.address(place)
        if place.bits is not None:
            return self._bit_field(self._bytes_of(place, node), place)
        result = self.temporary(place.type)
        self._access(Load(result, place.base, place.offset, place.type), place, node)
        return result

    def write(self, place: Place, value: Expression, node: Node) -> Expression:
        """Returns the value that the place now holds."""
        if place.is_register and isinstance(place.base, Register):
            self.assign(place.base, value, self.at(node))
            return place.base
        self.check_indices(place, node)
        if place.type.is_aggregate:
            self.emit(Bulk("move", [self.address(place), value, self.size(place.type.size)]), self.at(node))
            return self.address(place)
        if place.bits is not None:
            return self._write_bits(place, place.bits, value, node)
        self._access(Store(place.base, place.offset, place.type, value), place, node)
        return value

    def _access(self, command: Access, place: Place, node: Node) -> None:
        command.owner, command.field = place.owner, place.path
        self.emit(command, self.at(node))

    def _bytes_of(self, place: Place, node: Node) -> Expression:
        """The bytes that hold a bit-field, as one number."""
        whole: Expression = Constant(0, _WIDE)
        for index in range((sum(place.bits or ()) + 7) // 8):
            byte = cast(self.read(place.part(BYTE, index, ""), node), _WIDE)
            whole = binary("+", binary("*", byte, Constant(1 << 8 * index, _WIDE), _WIDE), whole, _WIDE)
        return whole

    def _bit_field(self, whole: Expression, place: Place) -> Expression:
        first, width = place.bits or (0, 0)
        shifted = binary(">>", whole, Constant(first, INT), _WIDE)
        value = binary("&", shifted, Constant((1 << width) - 1, _WIDE), _WIDE)
        if place.type.signed:
            sign = Constant(1 << width - 1, _SIGNED_WIDE)
            value = binary(
                "-", binary("^", cast(value, _SIGNED_WIDE), sign, _SIGNED_WIDE), sign, _SIGNED_WIDE
            )
        return cast(value, place.type)

    def _write_bits(self, place: Place, bits: tuple[int, int], value: Expression, node: Node) -> Expression:
        first, width = bits
        mask = ((1 << width) - 1) << first
        kept = binary("&", self._bytes_of(place, node), Constant(_WIDE.wrap(~mask), _WIDE), _WIDE)
        moved = binary("<<", cast(value, _WIDE), Constant(first, INT), _WIDE)
        whole = self.snapshot(
            binary("|", kept, binary("&", moved, Constant(mask, _WIDE), _WIDE), _WIDE), self.at(node)
        )
        for index in range((first + width + 7) // 8):
            byte = cast(binary(">>", whole, Constant(8 * index, INT), _WIDE), BYTE)
            self.write(place.part(BYTE, index, ""), byte, node)
        return self._bit_field(whole, place)

    def convert(self, value: Expression, type: Type, node: Node) -> Expression:
        if type.kind == VOID or type.is_aggregate or value.type is type:
            return value
        if type.kind == FLOAT or value.type.kind == FLOAT:
            return Constant(0, type) if is_zero(value) else self.opaque(type, node)
        return cast(is_true(value) if type is BOOL else value, type)

    def moved(self, pointer: Expression, type: Type, count: Expression, sign: int, node: Node) -> Expression:
        """`pointer` advanced by `count` elements. As in GNU C, `void` has the size 1."""
        element = type.target or BYTE
        if element in self.types.variable_length:
            return self.unmodelled("an array of variable-length arrays", node)
        step = Constant(
            sign * (1 if element.kind in (VOID, FUNCTION) else element.size), self.types.difference
        )
        return binary("+", pointer, binary("*", cast(count, step.type), step, step.type), type)

    def arithmetic(
        self, operator: str, left: Expression, right: Expression, type: Type, node: Node
    ) -> Expression:
        """An operation on numbers, after the checks that it needs."""
        if FLOAT in (left.type.kind, right.type.kind):
            return self.opaque(BOOL if operator in COMPARISONS else type, node)
        if operator in ("/", "%"):
            self._refuse(binary("==", right, Constant(0, right.type), INT), "divides by zero", node)
        elif operator in ("<<", ">>"):
            count = cast(right, Type(INTEGER, "unsigned", right.type.size))
            bad = binary(">=", count, Constant(8 * type.size, count.type), INT)
            self._refuse(bad, f"shifts by a count outside 0 to {8 * type.size - 1}", node)
        if type.signed and type.kind != POINTER and operator in ("+", "-", "*", "/", "%", "<<"):
            self._check_overflow(Binary("/" if operator == "%" else operator, left, right, type), node)
        return binary(operator, left, right, type)

    def _refuse(self, bad: Expression, what: str, node: Node) -> None:
        if not is_zero(bad):
            fault = Fail("arithmetic", f"{{}} {what}") if self.linker.rules.arithmetic else Stop("abort")
            self.guard(bad, fault, self.at(node))

    def _check_overflow(self, operation: Binary, node: Node) -> None:
        left, right = operation.left, operation.right
        if isinstance(right, Constant) and operation.operator == "/" and right.value != -1:
            return
        if isinstance(left, Constant) and isinstance(right, Constant) and abs(right.value) < 1 << 16:
            exact = compute(
                operation.operator,
                left.value,
                max(right.value, 0) if operation.operator == "<<" else right.value,
            )
            if operation.type.wrap(exact) == exact:
                return
        if self.checks_overflow:
            self.guard(
                Overflows(operation), Fail("arithmetic", f"{{}} overflows `{operation.type}`"), self.at(node)
            )
        elif not self.function.is_model:
            self.linker.assume("signed overflow wraps around (--check-overflow makes it a fault)")
