"""What a name means: a local variable, a field of this object or of one around it, or a class."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Stop
from heapwright.forms.expressions import Constant, Expression, Register
from heapwright.forms.program import Function
from heapwright.forms.types import INT, Field
from heapwright.frontends.java.constants import Known
from heapwright.frontends.java.declarations import INT_TYPE, Class, JavaType, Variable
from heapwright.frontends.java.joins import JoinLowering, alone
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.nodes import bare, child, of_kind, text
from heapwright.frontends.java.values import NO_PLACE, Place, Value, compare


class NameLowering(JoinLowering):
    def __init__(self, function: Function, linker: Linker, cls: Class) -> None:
        super().__init__(function, linker, cls)
        self.scopes: list[dict[str, Value]] = [{}]

    def value(self, node: Node) -> Value:
        return alone(self.convertible(node))

    def convertible(self, node: Node) -> Value:
        """A value that is assigned, passed or returned. That may decide its type: see `joins`."""
        raise NotImplementedError

    def declare(self, name: str, type: JavaType) -> Register:
        register = self.function.register(name, type.machine)
        self.scopes[-1][name] = Value(register, type)
        return register

    def local(self, name: str) -> Value | None:
        return next((scope[name] for scope in reversed(self.scopes) if name in scope), None)

    def own_object(self, cls: Class, node: Node, inside: Value | None = None) -> Value:
        """`this` of the current class or of one around it. `inside` takes the place of `this`."""
        value = inside or self.this
        for inner in (inside.type.cls if inside and inside.type.cls else self.cls).enclosing():
            if value is None or inner is cls or inner.outer is None or not inner.is_inner:
                break
            self.demands.outers.add(inner)
            if inner not in self.linker.slots:
                return self.unmodelled("the enclosing object", node)  # The next pass has it.
            value = self.read(
                self.slot(value, self.linker.slots[inner], self.types.own_type(inner.outer)), node
            )
        if value is None or value.type.cls is not cls:
            return self.unmodelled(f"an object of `{cls.name}` in a static context", node)
        return value

    def class_of(self, node: Node) -> Class | None:
        return self.types.class_of(node, self.cls)

    def place_of(self, node: Node) -> Place:
        """For a name or a field access."""
        node = bare(node)
        if node.type == "field_access":
            return self._qualified(node)
        name, cls = text(node), self.types.meaning(node, self.cls)
        if cls == node:
            return self._no_place(f"`{name}`, which names both a pattern's variable and a field,", node)
        if isinstance(cls, Node):
            found = self.local(name)
            return (
                Place(found.type, found.expression)
                if found
                else self._no_place(f"the captured variable `{name}`", node)
            )
        if cls is None:
            return self._no_place(f"`{name}`, which is not declared in the files that were read,", node)
        field = self.types.field(cls, name)
        return self.member(
            cls, self.own_object(cls, node) if field and not field.is_static else None, name, node
        )

    def _no_place(self, what: str, node: Node) -> Place:
        self.unmodelled(what, node)
        return NO_PLACE

    def _qualified(self, node: Node) -> Place:
        owner, name = child(node, "object"), text(child(node, "field"))
        if length := self.local(f"{text(owner)}.{name}"):
            return Place(length.type, length.expression)
        if of_kind(node, "super") and owner.type != "super":
            return self._no_place("a field of a qualified `super`", node)
        if cls := self.class_of(owner):
            if name != "this":
                return self.member(cls, None, name, node)
            around = self.own_object(cls, node)
            return Place(around.type, around.expression)
        holder = self.value(owner)
        if holder.type.element is not None and name == "length":
            return Place(INT_TYPE, self._length(holder, node))
        if holder.type.cls is None:
            return self._no_place(f"the field `{name}` of a `{holder.type}`", node)
        field = self.types.field(holder.type.cls, name)
        if any(self.types.field(cls, name) not in (field, None) for cls in self.types.narrower(holder.type)):
            return self._no_place(f"the field `{name}` of an inferred type", node)
        return self.member(holder.type.cls, holder, name, node)

    def _length(self, array: Value, node: Node) -> Expression:
        """A contract may supply any number for it."""
        length = self.header(array, "length", node)
        if self.linker.is_open:
            self.guard(compare("<", length, 0), Stop("assume"), self.at(node))
        return length

    def member(self, cls: Class, holder: Value | None, name: str, node: Node) -> Place:
        field = self.types.field(cls, name)
        if cls.obstacle and not (field and field.is_static):
            return self._no_place(cls.obstacle, node)
        if name in cls.constants:
            self.trigger(cls, node)
            return Place(cls.type, Constant(cls.constants.index(name) + 1, INT))
        if field is None or not (field.is_static or (holder and field in self.linker.slots)):
            return self._no_place(f"the field `{cls.name}.{name}`", node)
        declared = self.types.of_field(field)
        if known := self.constants.of_field(field):
            if holder is not None and not field.is_static:
                self.refuse_null(holder, node, False)
                self._assume_stored(holder, field, known, node)
            return Place(declared, self.constant(known, node).expression)
        if holder is not None and not field.is_static:
            type = self.types.of_member(declared, field, self.types.bindings(holder.type))
            return Place(
                type, holder.expression, self.linker.slots[field], field.owner.machine.target, declared
            )
        return self.static_place(field)._replace(initialises=field.owner)

    def _assume_stored(self, holder: Value, field: Variable, known: Known, node: Node) -> None:
        """An annotation reads a constant field from the object, where a contract allows any value."""
        if field.name in self.linker.annotated and isinstance(known.value, int):
            stored = self.read(self.slot(holder, self.linker.slots[field]), node).expression
            self.guard(compare("!=", stored, known.value), Stop("assume"), self.at(node))

    def static_place(self, field: Variable) -> Place:
        type = self.types.of_field(field)
        return Place(type, self.linker.variable(field), Field("", 0, type.machine))

    def assume_ordinal(self, value: Value, node: Node) -> None:
        """A contract may supply any number for an enum."""
        if self.linker.is_open and value.type.cls is not None and value.type.cls.is_enum:
            for bad in (
                compare("<", value.expression, 0),
                compare(">", value.expression, len(value.type.cls.constants)),
            ):
                self.guard(bad, Stop("assume"), self.at(node))
