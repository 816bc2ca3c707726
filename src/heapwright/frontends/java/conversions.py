"""Lowers conversions, boxing and the tests of an object's class."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Fail, Stop, Unmodelled
from heapwright.forms.expressions import Binary, Constant, Expression
from heapwright.forms.types import FLOAT, INT
from heapwright.frontends.builder import Label, cast
from heapwright.frontends.java.declarations import (
    BOOLEAN,
    NULL,
    UNKNOWN,
    Class,
    JavaType,
)
from heapwright.frontends.java.elements import classify_tokens, may_be_stand_in, may_be_token
from heapwright.frontends.java.linker import TAG
from heapwright.frontends.java.values import Value, ValueLowering, compare


class ConversionLowering(ValueLowering):
    # Classes at run time

    def tag_of(self, value: Value, node: Node) -> Expression:
        cls = value.type.cls
        if cls is None or cls.node is None or not self.types.heads_family(cls):
            self.demands.tags = True
        if self.linker.is_open:
            self.linker.assume("each object has one of the classes that were read")
        place = self.slot(value, TAG)
        return self.read(
            place if cls and place.owner and place.owner.fields else place._replace(owner=None), node
        ).expression

    def test_class(
        self, value: Value, cls: Class, yes: Label, no: Label, node: Node, is_expected: bool = False
    ) -> None:
        """`value` is not null. A model tells only strings and boxes from a client's other objects."""
        if may_be_stand_in(self, value, cls, is_expected):
            self.unmodelled(f"whether a client's `{value.type}` is a `{cls.name}`", node)
        if may_be_token(self, value) and (not self.function.is_model or self.is_value_class(cls)):
            classify_tokens(self, value, cls, no, is_expected, node)
        possible = self.linker.instances(value.type.cls) if value.type.cls else []
        wanted = [other for other in possible if cls in self.types.ancestors(other)]
        # An interface that was not read may extend any other.
        unsure = [c for c in possible if cls.is_interface and c not in wanted and self.types.is_partial(c)]
        is_closed = value.type.cls is not None and not value.type.cls.unit.is_model and value.type.cls.node
        if is_closed and len(wanted) in (0, len(possible)) and not unsure:
            self.jump(yes if wanted else no)
            return
        tag = self.tag_of(value, node)
        for other in wanted:
            self.unless(compare("!=", tag, self.linker.tag(other)), yes, node)
        if self.types.holds_arrays(cls) and not is_closed:
            self.unless(compare("!=", tag, 0), yes, node)
        for other in unsure:
            self.unless(compare("==", tag, self.linker.tag(other)), sure := Label(), node)
            self.unmodelled(
                f"whether a `{other.name}`, whose supertypes were not all read, is a `{cls.name}`", node
            )
            self.place(sure)
        for other in possible if is_closed and self.linker.is_open else ():
            if other not in wanted:
                self.unless(compare("!=", tag, self.linker.tag(other)), no, node)
        if is_closed and self.linker.is_open:
            self.end(Stop("assume"), self.at(node))
        self.jump(no)

    def require_class(
        self, value: Value, cls: Class, otherwise: Fail | Stop | Unmodelled, node: Node
    ) -> None:
        """Null passes."""
        fine, bad = Label(), Label()
        self.unless(compare("!=", value.expression, 0), fine, node)
        self.test_class(value, cls, fine, bad, node, True)
        self.place(bad)
        if isinstance(otherwise, Fail):
            self.fail(otherwise, "ClassCastException", node)
        else:
            self.end(otherwise, self.at(node))
        self.place(fine)

    def arrived(self, value: Value, type: JavaType, node: Node) -> Value:
        if value.type.erasure != type.erasure and value.type.element and self.demands.fakes_arrays:
            return self.unmodelled(f"a `{type}` that may have been made as an array of `Object`", node)
        if value.type.erasure != type.erasure and type.cls is not None:
            if type.cls.is_enum:
                return self.unmodelled("an enum as a type argument", node)
            self.demands.narrows = True
            if self.demands.tags and (self.demands.pollutes or self.types.has_raw_types):
                reason = Unmodelled("an object of another class than its type argument is not modelled")
                self.require_class(value, type.cls, reason, node)
        return Value(value.expression, type)

    # Conversions

    def convert(self, value: Value, type: JavaType, node: Node) -> Value:
        old = value.type
        if old is type or old is UNKNOWN:
            return Value(value.expression, type)
        if old.is_reference and type.is_reference:
            return self._convert_reference(value, type, node)
        if type.is_reference:
            return self._box(value, type, node)
        value = self.unbox(value, node)
        if value.type is type:
            return value
        if not (value.type.is_number and type.is_number):
            return self.unmodelled(f"a conversion from `{old}` to `{type}`", node)
        if FLOAT in (value.type.machine.kind, type.machine.kind):
            return self.input(type, "", node)
        return Value(cast(value.expression, type.machine), type)

    def _convert_reference(self, value: Value, type: JavaType, node: Node) -> Value:
        old = value.type
        if old is NULL:
            return Value(Constant(0, type.machine), type)
        forgets = old.element and type.element and old.element.variable and not type.element.variable
        if old.erasure == type.erasure and not (forgets and self.demands.lends_arrays):
            return Value(value.expression, type)
        # A store to a covariant array may throw, and an array does not keep its element's class.
        is_covariant = type.element is not None and type.element.variable is None
        if is_covariant or old.machine.kind != type.machine.kind or old.machine is INT:
            return self.unmodelled(f"a conversion from `{old}` to `{type}`", node)
        self.demands.lends_arrays |= type.element is not None
        self.note_widening(old, type)
        if not self.types.is_subtype(old, type):
            is_generic = old is self.types.vague or self.types.is_subtype(type, old)
            if not is_generic and type.cls and type.cls.node and old.cls and old.cls.node:
                return self.unmodelled(f"a conversion from `{old}` to `{type}`", node)
            self.demands.pollutes |= (
                old is not self.types.vague and type.cls is not None and bool(type.cls.node)
            )
            return self.arrived(value, type, node)
        if self.linker.is_open and old.cls and type.cls and value.expression not in self.fresh:
            self._assume_class(value, old.cls, type, node)
        return Value(value.expression, type)

    def note_widening(self, old: JavaType, new: JavaType) -> None:
        """What may now be behind a wider type."""
        is_user = not self.function.is_model
        self.demands.hides_arrays |= is_user and old.element is not None and new.element is None
        if old.cls and old.cls.unit.is_users and new.cls and (new.cls.unit.is_model or new.cls.node is None):
            self.demands.widened.add(old.cls)
        while old.element is not None:
            old, new = old.element, new.element or new
        if old.cls is not None and old.cls is not new.cls:
            self.demands.makes_values |= self.is_value_class(old.cls)
            is_hidden = is_user and new.cls is self.types.object
            self.demands.nests_collections |= is_hidden and self._prints_a_collection(old.cls, set())

    def _prints_a_collection(self, cls: Class, seen: set[Class]) -> bool:
        """Whether it is one, or a record that may hold one."""
        seen.add(cls)
        held = (self.types.of_field(field).cls for field in cls.fields.values() if cls.is_record)
        return any(
            c.unit.is_model and c.name in ("Collection", "Map") for c in self.types.ancestors(cls)
        ) or any(
            part.is_interface or part is self.types.object or self._prints_a_collection(part, seen)
            for part in held
            if part is not None and part not in seen
        )

    def _assume_class(self, value: Value, cls: Class, wider: JavaType, node: Node) -> None:
        """An object that a contract supplies has any tag, but only those that fit its type count."""
        if not cls.unit.is_model and cls.node and self.linker.has_tag(cls) and not self.linker.clients:
            self.require_class(Value(value.expression, wider), cls, Stop("assume"), node)

    def is_value_class(self, cls: Class) -> bool:
        return cls is self.types.string or self.types.unboxed(cls.type) is not cls.type

    def _box(self, value: Value, type: JavaType, node: Node) -> Value:
        if (wanted := self.types.unboxed(type)) is not type and wanted is not value.type:
            if not value.is_constant or wanted.machine.size >= INT.size:  # A type argument was misjudged.
                return self.unmodelled(f"a conversion from `{value.type}` to `{type}`", node)
            value = self.convert(value, wanted, node)
        box = self.types.boxed(value.type).cls
        if box is None or box not in self.linker.families:  # In the second case there is another pass.
            return self.unmodelled(f"boxing a `{value.type}`", node)
        made = self.allocate(box.type, node)
        self.put(made, self.linker.slots[box.fields["value"]], value.expression, node)
        return self.convert(made, type, node)

    def unbox(self, value: Value, node: Node) -> Value:
        type, box = self.types.unboxed(value.type), value.type.cls
        if box is None or type is value.type or box not in self.linker.families:
            return value
        holder = Value(value.expression, box.type)
        return self.read(self.slot(holder, self.linker.slots[box.fields["value"]], type), node)

    def truth(self, value: Value, node: Node) -> Expression:
        expression = self.convert(value, BOOLEAN, node).expression
        return (
            expression
            if isinstance(expression, Binary) and expression.compares
            else compare("!=", expression, 0)
        )
