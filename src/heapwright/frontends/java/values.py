"""The base of lowering: typed values, and the objects and arrays that hold them.

`unmodelled` ends the path. What is emitted after it cannot be reached, so an `UNKNOWN` value may flow on.
"""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from heapwright.forms.commands import HEAP, Allocate, Fail, Input, Load, Stop, Store, Unmodelled
from heapwright.forms.expressions import Constant, Expression, Global, Register
from heapwright.forms.program import Function
from heapwright.forms.types import BOOL, FLOAT, INT, Field, Type
from heapwright.frontends.builder import Builder, Label, binary, cast
from heapwright.frontends.java.constants import Known
from heapwright.frontends.java.declarations import (
    INT_TYPE,
    LONG,
    NULL,
    UNKNOWN,
    VOID_TYPE,
    Class,
    JavaType,
)
from heapwright.frontends.java.linker import TAG, Linker
from heapwright.result import Position


class Value(NamedTuple):
    expression: Expression
    type: JavaType
    is_constant: bool = False  #: a constant expression, in the language's sense
    is_inferred: bool = False  #: the result of a generic method, whose type may depend on where it is used
    arms: Arms | None = None


class Arms(NamedTuple):
    """The values that were joined, each with the place where it has just been computed. See `joins`."""

    cases: list[tuple[Value, Label]]
    done: Label


NO_VALUE = Value(Constant(0, UNKNOWN.machine), UNKNOWN)
NOTHING = Value(NO_VALUE.expression, VOID_TYPE)
_LONGEST_TEXT = 256
_MESSAGES = {"ArithmeticException": "/ by zero"}


class Place(NamedTuple):
    """A register, or else `field` of the block at `base`. `erased` is the type that was declared."""

    type: JavaType
    base: Expression
    field: Field | None = None
    owner: Type | None = None
    erased: JavaType | None = None
    initialises: Class | None = None  #: the class that an access initialises


NO_PLACE = Place(UNKNOWN, NO_VALUE.expression)


def compare(operator: str, left: Expression, right: Expression | int) -> Expression:
    return binary(operator, left, Constant(right, left.type) if isinstance(right, int) else right, BOOL)


class ValueLowering(Builder):
    def __init__(self, function: Function, linker: Linker, cls: Class) -> None:
        super().__init__(function)
        self.linker = linker
        self.types = linker.types
        self.demands = linker.demands
        self.constants = linker.constants
        self.cls = cls
        self.this: Value | None = None
        self.fresh: set[Expression] = set()  #: temporaries that hold what `new` has just made
        self.caught: frozenset[Class] = frozenset()  #: by a `try` around this code or around its callers
        self.carrier: Value | None = None  #: where an exception travels, if any is caught

    def at(self, node: Node) -> Position:
        return self.cls.unit.at(node)

    def unmodelled(self, what: str, node: Node) -> Value:
        self.end(Unmodelled(f"{what} is not modelled"), self.at(node))
        return NO_VALUE

    def input(self, type: JavaType, source: str, node: Node) -> Value:
        result = self.temporary(type.machine)
        self.emit(Input(result, "" if type.machine.kind == FLOAT else source), self.at(node))
        return Value(result, type)

    def unless(self, condition: Expression, done: Label, node: Node) -> None:
        """Goes on where the condition holds, and to `done` where it does not."""
        onward = Label()
        self.branch(condition, onward, done, self.at(node))
        self.place(onward)

    def constant(self, known: Known, node: Node) -> Value:
        if known.type.cls is not None:
            return self.string(node, known.value if isinstance(known.value, str) else None, True)
        if isinstance(known.value, int):
            return Value(Constant(known.value, known.type.machine), known.type, True)
        return self.input(known.type, "", node)

    def convert(self, value: Value, type: JavaType, node: Node) -> Value:
        raise NotImplementedError

    def arrived(self, value: Value, type: JavaType, node: Node) -> Value:
        """A value of an erased type, at the type that the type arguments promise."""
        raise NotImplementedError

    def trigger(self, cls: Class, node: Node) -> None:
        """Initialises the class, if this is its first use."""
        raise NotImplementedError

    # Faults, which are exceptions where they are caught

    def throw_new(self, cls: Class, arguments: list[Value], node: Node) -> None:
        raise NotImplementedError

    def look_for_exception(self, node: Node) -> None:
        """After a call."""
        raise NotImplementedError

    def catches(self, exception: str) -> bool:
        return bool(self.caught) and not self.caught.isdisjoint(
            self.types.ancestors(self.types.loader.require(exception))
        )

    def fail(self, fault: Fail, exception: str, node: Node, arguments: list[Value] | None = None) -> None:
        """Without `arguments`, the exception gets a message, as the virtual machine's own have."""
        if not self.catches(exception):
            self.end(fault, self.at(node))
        elif (cls := self.types.loader.model(exception)) not in self.linker.families:
            self.unmodelled(exception, node)  # The next pass has it.
        else:
            self.throw_new(
                cls, [self.string(node, _MESSAGES.get(exception))] if arguments is None else arguments, node
            )

    def refuse(
        self, bad: Expression, fault: Fail, exception: str, node: Node, has_message: bool = True
    ) -> None:
        self.place(Label())  # What is tested is used again, so an input may not become a choice.
        self.unless(bad, fine := Label(), node)
        self.fail(fault, exception, node, None if has_message else [])
        self.place(fine)

    def refuse_null(self, value: Value, node: Node, is_access: bool = True) -> None:
        """Where nothing is accessed, the compiler adds a test, whose exception has no message."""
        if not self.is_own_or_new(value):
            fault = Fail("invalid-deref", "{} dereferences null")
            self.refuse(compare("==", value.expression, 0), fault, "NullPointerException", node, is_access)

    def refuse_negative(self, length: Expression, node: Node) -> None:
        fault = Fail("invalid-deref", "{} has a negative length")
        self.refuse(compare("<", length, 0), fault, "NegativeArraySizeException", node)

    def _approach(self, place: Place, node: Node) -> None:
        """An access through null is a fault of its own accord, so it is tested only where it is caught."""
        if place.initialises is not None:
            self.trigger(place.initialises, node)
        if place.owner is not None and self.catches("NullPointerException"):
            self.refuse_null(Value(place.base, NULL), node)

    # Memory

    def read(self, place: Place, node: Node) -> Value:
        if place.field is None:
            return Value(place.base, place.type)
        self._approach(place, node)
        result = self.temporary(place.field.type)
        load = self.emit(Load(result, place.base, place.field.offset, place.field.type), self.at(node))
        load.owner, load.field = place.owner, place.field.name
        return self.arrived(Value(result, place.erased or place.type), place.type, node)

    def write(self, place: Place, value: Value, node: Node, is_spelt: bool = True) -> Value:
        """Returns the value that the place now holds. A trace leaves out a store that is not spelt."""
        stored = self.convert(value, place.type, node)
        if place.field is not None:
            stored = self.convert(stored, place.erased or place.type, node)
            self._approach(place, node)
            if isinstance(place.base, Global):
                self.note_effect(place.base)
            store = Store(place.base, place.field.offset, place.field.type, stored.expression)
            store.owner, store.field = place.owner, place.field.name
            self.emit(store, self.at(node) if is_spelt else self.at(node)._replace(width=0))
            return Value(stored.expression, place.type)
        if not isinstance(place.base, Register):
            return self.unmodelled("an assignment to what is no variable", node)
        self.assign(place.base, stored.expression, self.at(node))
        return Value(place.base, place.type)

    def note_effect(self, target: Global | Function) -> None:
        actor = self.cls if self.function is self.linker.program.initialiser else self.function
        self.linker.effects.setdefault(actor, set()).add(target)

    def slot(self, holder: Value, field: Field, type: JavaType | None = None) -> Place:
        return Place(type or JavaType(field.type), holder.expression, field, holder.type.machine.target)

    def put(self, holder: Value, field: Field, value: Expression, node: Node) -> None:
        place = self.slot(holder, field)
        self.write(place, Value(value, place.type), node, False)

    def is_own_or_new(self, value: Value) -> bool:
        return value.expression in self.fresh or bool(self.this and value.expression is self.this.expression)

    def allocate(self, type: JavaType, node: Node) -> Value:
        """An object with its tag. Its other fields are still to be written."""
        struct = type.machine.target
        assert struct is not None
        made = Value(result := self.temporary(type.machine), type)
        self.fresh.add(result)
        self.emit(Allocate(result, Constant(struct.size, LONG.machine), HEAP, struct), self.at(node))
        if self.linker.has_tag(type.cls) if type.cls else self.demands.tags:
            self.put(made, TAG, self.linker.tag(type.cls) if type.cls else Constant(0, INT), node)
        return made

    def string(self, node: Node, letters: str | None = None, is_constant: bool = False) -> Value:
        """Without `letters`, its characters are not modelled."""
        made, fields = self.allocate(self.types.string.type, node), self.types.string.fields
        if fields["characters"] in self.linker.slots:
            type, array = self.types.of_field(fields["characters"]), Value(Constant(0, NULL.machine), NULL)
            if letters is not None and len(letters) <= _LONGEST_TEXT:
                array = self.array_from(type, [Value(Constant(ord(c), INT), INT_TYPE) for c in letters], node)
            self.write(self.slot(made, self.linker.slots[fields["characters"]], type), array, node, False)
            self.put(made, self.linker.slots[fields["isConstant"]], Constant(int(is_constant), BOOL), node)
        return made

    # Arrays

    def header(self, array: Value, name: str, node: Node) -> Expression:
        struct = array.type.machine.target
        assert struct is not None
        return self.read(self.slot(array, next(f for f in struct.fields if f.name == name)), node).expression

    def new_array(self, type: JavaType, length: Expression, node: Node, has_elements: bool = True) -> Value:
        assert type.element is not None and type.machine.target is not None
        count, start = type.machine.target.fields
        elements: Expression = Constant(0, start.type)
        if has_elements:
            self.refuse_negative(length, node)
            elements = self.temporary(start.type)
            size = self._bytes(length, type.element)
            self.emit(Allocate(elements, size, HEAP, type.element.machine), self.at(node)).zeroed = True
        array = self.allocate(type, node)
        self.put(array, count, length, node)
        self.put(array, start, elements, node)
        return array

    def array_from(self, type: JavaType, values: list[Value], node: Node) -> Value:
        array = self.new_array(type, Constant(len(values), INT), node)
        for index, value in enumerate(values):
            self.write(self.element(array, Constant(index, INT), node, False), value, node, False)
        return array

    def _bytes(self, count: Expression, element: JavaType) -> Expression:
        wide = LONG.machine
        return binary("*", cast(count, wide), Constant(element.machine.size, wide), wide)

    def element(self, array: Value, index: Expression, node: Node, is_checked: bool = True) -> Place:
        type = array.type.element
        if type is None:
            self.unmodelled(f"indexing a `{array.type}`", node)
            return NO_PLACE
        if is_checked:
            length = self.header(array, "length", node)
            for bad in (compare("<", index, 0), compare(">=", index, length)):
                fault = Fail("invalid-deref", "the index in {} is out of bounds")
                self.refuse(bad, fault, "ArrayIndexOutOfBoundsException", node)
        start = self.header(array, "elements", node)
        if type.cls in self.types.ancestors(self.types.string) and self.linker.main is not None:
            done = Label()
            self.unless(compare("==", start, 0), done, node)
            self.unmodelled("the text of a command-line argument", node)
            self.place(done)
        elif self.linker.is_open:  # A contract may say nothing of the elements, but they are somewhere.
            self.guard(compare("==", start, 0), Stop("assume"), self.at(node))
        address = binary("+", start, self._bytes(index, type), start.type)
        return Place(type, address, Field("", 0, type.machine))
