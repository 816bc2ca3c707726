"""Lowers lambdas. Each is a class with one method, and a field for each variable that it captures.

A lambda has no type of its own, so its object is made only when it is converted to an interface. That is
safe, since making it has no effect and what it captures never changes.
"""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.types import NOTHING
from heapwright.frontends.java.declarations import (
    VOID_TYPE,
    Class,
    JavaType,
    Method,
    Variable,
)
from heapwright.frontends.java.nodes import (
    bare,
    child,
    descendants,
    parameter_name,
    parameters_of,
    text,
)
from heapwright.frontends.java.statements import StatementLowering
from heapwright.frontends.java.values import NO_VALUE, Place, Value


class LambdaLowering(StatementLowering):
    def convertible(self, node: Node) -> Value:
        if (node := bare(node)).type != "lambda_expression":
            return super().convertible(node)
        type = JavaType(NOTHING)
        type.function = node
        return Value(NO_VALUE.expression, type)

    def convert(self, value: Value, type: JavaType, node: Node) -> Value:
        written = value.type.function
        if written is None:
            return super().convert(value, type, node)
        cls = self.types.loader.by_node.get(written) or self._declare_class(written, type)
        if cls is None or cls not in self.linker.families:  # In the second case there is another pass.
            return self.unmodelled(f"this lambda, as a `{type}`,", written)
        self.trigger(cls, written)
        self.note_widening(cls.type, type)
        made = self.allocate(cls.type, written)
        for name, field in cls.fields.items():
            held = self.this if name == "this" else self.local(name)
            self.put(made, self.linker.slots[field], (held or NO_VALUE).expression, written)
        return Value(made.expression, type)

    def _declare_class(self, node: Node, target: JavaType) -> Class | None:
        promised = self._only_abstract_method(target)
        inside = list(descendants(node))
        first, last = self.at(node)[1:3], self.cls.unit.end_of(node)[1:3]
        is_annotated = any(first < note.position[1:3] < last for note in self.cls.unit.annotations)
        if promised is None or is_annotated or any(part.type == "class_body" for part in inside):
            return None
        bindings = self.types.bindings(target)
        formals = [self.types.substitute(type, bindings) for type in self.types.parameters(promised)]
        if len(formals) != len(parameters_of(node)):
            return None
        cls = Class(f"lambda at {first[0]}:{first[1]}", self.cls.unit, node, self.cls)
        cls.supertypes = [self.types.object.type, target]
        method = cls.add_method(promised.name, None)
        method.body = child(node, "body")
        method.signature = (*formals, self.types.substitute(self.types.result(promised), bindings))
        own = set(map(parameter_name, parameters_of(node)))
        words = [text(part) for part in inside if part.type == "identifier" and text(part) not in own]
        visible = {"this": self.this} | {word: self.local(word) for word in words}
        for name, held in visible.items():
            if held is not None:
                cls.fields[name] = Variable.captured(cls, name, held.type)
        self.types.loader.add(cls, node)
        return cls

    def _only_abstract_method(self, type: JavaType) -> Method | None:
        cls = type.cls
        if cls is None or not cls.is_interface or type.variable or self.types.is_partial(cls):
            return None
        names = dict.fromkeys(method.name for base in self.types.ancestors(cls) for method in base.methods)
        abstract = [
            method
            for name in names
            for method in self.types.methods(cls, name)
            if method.is_abstract and method.owner.is_interface
        ]
        return abstract[0] if len(abstract) == 1 else None

    def enter_lambda(self, method: Method) -> Value:
        """Declares the parameters, and gives the lambda's object."""
        assert method.owner.node is not None
        own = Value(self.temporary(method.owner.machine), method.owner.type)
        self.fresh.add(own.expression)
        for node, type in zip(parameters_of(method.owner.node), self.types.parameters(method), strict=True):
            if node.type == "formal_parameter" and text(child(node, "type")) != "var":
                type = self.types.resolve(
                    child(node, "type"), self.cls, node.child_by_field_name("dimensions")
                )
            self.declare(parameter_name(node), type)
        return own

    def lambda_body(self, own: Value, body: Node) -> None:
        assert own.type.cls is not None
        for name, field in own.type.cls.fields.items():
            type = self.types.of_field(field)
            held = self.read(self.slot(own, self.linker.slots[field], type), body)
            held = self.write(Place(type, self.declare(name, type)), held, body)
            self.this = held if name == "this" else self.this
        if body.type == "block":
            self.statement(body)
        elif self.result is VOID_TYPE:
            self.effect(body)
        else:
            self.leave_method(self.convert(self.convertible(body), self.result, body).expression, body)
