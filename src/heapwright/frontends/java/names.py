"""What a name means: a local variable, a field of this object or of one around it, or a class."""

from __future__ import annotations

import re

from tree_sitter import Node

from heapwright.forms.commands import Call, Stop
from heapwright.forms.expressions import Constant, FunctionAddress, Register
from heapwright.forms.program import Function
from heapwright.forms.types import BOOL, INT, INTEGER, Field
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import BOOLEAN, INT_TYPE, NULL, Class, JavaType, Variable
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.unit import bare, child, descendants, of_kind, text
from heapwright.frontends.java.values import NO_PLACE, NO_VALUE, Place, Value, ValueLowering, compare

_CONSTANT_KINDS = re.compile(
    r".*_literal|true|false|identifier|field_access|(unary|binary|parenthesized|cast)_expression|integral_type"
)


class NameLowering(ValueLowering):
    def __init__(self, function: Function, linker: Linker, cls: Class) -> None:
        super().__init__(function, linker, cls)
        self.scopes: list[dict[str, Value]] = [{}]

    def value(self, node: Node) -> Value:
        raise NotImplementedError

    def declare(self, name: str, type: JavaType) -> Register:
        register = self.function.register(name, type.machine)
        self.scopes[-1][name] = Value(register, type)
        return register

    def local(self, name: str) -> Value | None:
        return next((scope[name] for scope in reversed(self.scopes) if name in scope), None)

    def own_object(self, cls: Class, node: Node) -> Value:
        """`this` of the current class or of one around it."""
        value = self.this
        for inner in self.cls.enclosing():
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

    def statically_imported(self, name: str) -> list[Class]:
        paths = (p.rpartition(".")[0] for p in self.cls.unit.static_imports if p.endswith((".*", "." + name)))
        return [cls for path in paths if (cls := self.types.class_named(path, self.cls))]

    def holder_of(self, name: str) -> Class | None:
        """The class in which a simple name that is no local variable is found."""
        for cls in (*self.cls.enclosing(), *self.statically_imported(name)):
            if self.types.field(cls, name, True) or name in cls.constants or name in cls.captured:
                return cls
        return None

    def class_of(self, node: Node) -> Class | None:
        """The class that the expression names, if it is no value."""
        words = "".join(text(node).split()).split(".")
        if (
            node.type not in ("identifier", "field_access")
            or self.local(words[0])
            or self.holder_of(words[0])
        ):
            return None
        is_name = all(word.replace("$", "_").isidentifier() for word in words)
        return self.types.class_named(".".join(words), self.cls) if is_name else None

    def place_of(self, node: Node) -> Place:
        """For a name or a field access."""
        node = bare(node)
        if node.type == "field_access":
            return self._qualified(node)
        name = text(node)
        if found := self.local(name):
            return Place(found.type, found.expression)
        cls = self.holder_of(name)
        if cls is None:
            return self._no_place(f"`{name}`, which is not declared in the files that were read,", node)
        field = self.types.field(cls, name, True)
        if field is None and name not in cls.constants:
            return self._no_place(f"the captured variable `{name}`", node)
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
            return Place(INT_TYPE, self.header(holder, "length", node))
        if holder.type.cls is None:
            return self._no_place(f"the field `{name}` of a `{holder.type}`", node)
        return self.member(holder.type.cls, holder, name, node)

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
        if holder is not None and not field.is_static:
            type = self.types.substitute(declared, self.types.bindings(holder.type))
            return Place(
                type, holder.expression, self.linker.slots[field], field.owner.machine.target, declared
            )
        if "final" in field.modifiers and (constant := self.constant(field)) and declared.cls is None:
            return Place(declared, constant)
        self.trigger(field.owner, node)
        return self.static_place(field)

    def static_place(self, field: Variable) -> Place:
        type = self.types.of_field(field)
        return Place(type, self.linker.variable(field), Field("", 0, type.machine))

    def assume_ordinal(self, value: Value, node: Node) -> None:
        """A contract may supply any number for an enum."""
        if self.linker.is_open and value.type.cls is not None:
            for bad in (
                compare("<", value.expression, 0),
                compare(">", value.expression, len(value.type.cls.constants)),
            ):
                self.guard(bad, Stop("assume"), self.at(node))

    # Static initialisation

    def constant(self, field: Variable) -> Constant | None:
        """The field's first value, if that is a constant expression or null."""
        if field not in self.linker.constants:
            self.linker.constants[field] = None
            declared = self.types.of_field(field)
            if field.value and all(_CONSTANT_KINDS.fullmatch(part.type) for part in descendants(field.value)):
                trial = type(self)(Function("", self.function.position, INT), self.linker, field.owner)
                start = trial.here
                value = trial.value(field.value)
                is_scalar = value.type is NULL or (declared.cls is None and declared.machine.kind == INTEGER)
                found = trial.convert(value, declared, field.value).expression if is_scalar else None
                if isinstance(found, Constant) and start.resolve() < 0 and value is not NO_VALUE:
                    self.linker.constants[field] = found
        return self.linker.constants[field]

    def runs_code(self, cls: Class) -> bool:
        """Whether the moment of the class's initialisation can matter."""
        return any(
            not isinstance(part, Variable) or not self.constant(part) for part in cls.static_initialisers
        )

    def trigger(self, used: Class, node: Node) -> None:
        """Initialises a class, after its superclasses, at its first use."""
        for cls in reversed(self.types.ancestors(used)):
            has_code = not cls.is_interface or any("default" in method.modifiers for method in cls.methods)
            is_due = cls is used or (has_code and not used.is_interface)
            if is_due and self.function.name and cls not in self.linker.eager and self.runs_code(cls):
                flag, function = self.linker.initialiser(cls)
                begun, done = Place(BOOLEAN, flag, Field("", 0, BOOL)), Label()
                self.unless(compare("==", self.read(begun, node).expression, 0), done, node)
                if self.catches("Error"):
                    self.unmodelled("the initialisation of a class where an `Error` is caught", node)
                self.write(begun, Value(Constant(1, BOOL), BOOLEAN), node)
                self.emit(Call(None, FunctionAddress(function.name, NULL.machine), []), self.at(node))
                self.place(done)
