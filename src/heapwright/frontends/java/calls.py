"""Lowers calls. A call tests the class tag only where more than one method may answer it."""

from __future__ import annotations

import re

from tree_sitter import Node

from heapwright.forms.commands import Call, Stop
from heapwright.forms.expressions import Constant, FunctionAddress, Register
from heapwright.forms.types import BOOL, INT
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.java.declarations import INT_TYPE, NULL, VOID_TYPE, Class, JavaType, Method
from heapwright.frontends.java.names import NameLowering
from heapwright.frontends.java.types import Bindings
from heapwright.frontends.java.unit import child, name_of, of_kind, parts, text
from heapwright.frontends.java.values import NO_VALUE, Value, compare

NOTHING = Value(NO_VALUE.expression, VOID_TYPE)
_MAY_ASSIGN = re.compile(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--")


class CallLowering(NameLowering):
    def kept(self, value: Value, later: list[Node]) -> Value:
        """The value as it is now, even if the operands that follow assign to a variable."""
        if self.is_own_or_new(value) or not any(_MAY_ASSIGN.search(text(node)) for node in later):
            return value
        return Value(self.snapshot(value.expression, self.at(later[0])), value.type)

    def operands(self, nodes: list[Node]) -> list[Value]:
        last = max((n for n, node in enumerate(nodes) if _MAY_ASSIGN.search(text(node))), default=0)
        return [self.kept(self.value(node), [nodes[last]] * (n < last)) for n, node in enumerate(nodes)]

    def call(self, node: Node) -> Value:
        name, owner = name_of(node), node.child_by_field_name("object")
        nodes = parts(child(node, "arguments"))
        if owner is None and self.cls.unit.is_model and name in ("unmodelled", "asKey"):
            return self._intrinsic(name, nodes[0], node)
        if owner is None:
            around = (*self.cls.enclosing(), *self.statically_imported(name))
            cls = next((c for c in around if self._may_answer(c, name)), self.cls)
            return self.send(cls.type, None, name, self.operands(nodes), node, is_implicit=True)
        if of_kind(node, "super"):
            base = self.value(owner) if owner.type == "super" else self._interface_of_this(owner)
            return self.send(base.type, base, name, self.operands(nodes), node, is_virtual=False)
        if cls_named := self.class_of(owner):
            return self.send(cls_named.type, None, name, self.operands(nodes), node)
        if owner.type == "identifier" and not self.local(text(owner)) and not self.holder_of(text(owner)):
            return self.unmodelled(f"the method `{text(owner)}.{name}`", node)
        receiver = self.kept(self.value(owner), nodes)
        return self.send(receiver.type, receiver, name, self.operands(nodes), node)

    def _may_answer(self, cls: Class, name: str) -> bool:
        return bool(self.types.methods(cls, name)) or cls.has_implicit_accessor(name) or self.is_partial(cls)

    def is_partial(self, cls: Class) -> bool:
        """Whether it may inherit methods that are not known."""
        base = self.types.superclass(cls)
        return cls.node is None or (base is not None and self.is_partial(base))

    def _interface_of_this(self, node: Node) -> Value:
        cls = self.class_of(node)
        if self.this is None or cls is None or not cls.is_interface:
            return self.unmodelled("this qualified `super`", node)
        return Value(self.this.expression, cls.type)

    def _intrinsic(self, name: str, argument: Node, node: Node) -> Value:
        if name == "unmodelled":
            return self.unmodelled(text(argument).strip('"'), node)
        key = self.value(argument)
        for cls in self.linker.overriding("equals", "hashCode"):
            self.test_class(key, cls, own := Label(), plain := Label(), node)
            self.place(own)
            self.unmodelled(f"a key of the class `{cls.name}`, which has its own equality,", node)
            self.place(plain)
        return NOTHING

    def send(
        self,
        type: JavaType,
        receiver: Value | None,
        name: str,
        arguments: list[Value],
        node: Node,
        is_virtual: bool = True,
        is_implicit: bool = False,
    ) -> Value:
        """With `is_implicit`, a method that needs a receiver gets the enclosing object of that type."""
        cls = type.cls
        if cls is not None and cls.is_enum and name == "ordinal" and receiver is not None:
            return self._ordinal(receiver, node)
        if cls is not None and not arguments and cls.has_implicit_accessor(name):
            holder = self.own_object(cls, node) if is_implicit else receiver
            return self.read(self.member(cls, holder, name, node), node)
        bindings = self.types.bindings(self.types.own_type(cls) if cls and is_implicit else type)
        candidates = self.types.methods(cls, name) if cls and not self.is_partial(cls) else []
        method = self.types.overload(candidates, bindings, [argument.type for argument in arguments])
        if method is not None and cls is not None and cls.is_record and method.owner is self.types.object:
            method = None
        if method is not None and cls is not None and is_implicit and not method.is_static:
            receiver = self.own_object(cls, node)
        if method is None or cls is None or (receiver is None and not method.is_static):
            return self.unmodelled(
                f"the method `{type}.{name}`" + " with these arguments" * bool(candidates), node
            )
        if name == "arraycopy" and cls.unit.is_model and len({a.type.erasure for a in arguments[:3:2]}) > 1:
            return self.unmodelled("a copy between arrays of different types", node)
        bindings |= self.types.infer(method, [argument.type for argument in arguments])
        values = self.passed(method, bindings, arguments, node)
        declared = self.types.result(method)
        result = None if declared is VOID_TYPE else self.temporary(declared.machine)
        if method.is_static or receiver is None:
            if method.owner not in self.cls.enclosing()[:1]:
                self.trigger(method.owner, node)
            self.invoke(method, values, result, node)
        else:
            self.refuse_null(receiver, node)
            self._dispatch(method, receiver, values, result, is_virtual, node)
        if result is None:
            return NOTHING
        return self.arrived(Value(result, declared), self.types.substitute(declared, bindings), node)

    def _ordinal(self, constant: Value, node: Node) -> Value:
        self.refuse_null(constant, node)
        self.assume_ordinal(constant, node)
        return Value(binary("-", constant.expression, Constant(1, INT), INT), INT_TYPE)

    def passed(self, method: Method, bindings: Bindings, arguments: list[Value], node: Node) -> list[Value]:
        formals = self.types.parameters(method)
        last = len(formals) - 1
        if method.is_variadic and not (
            len(arguments) == len(formals) and self.types.is_subtype(arguments[last].type, formals[last])
        ):
            arguments = [*arguments[:last], self.array_from(formals[last], arguments[last:], node)]
        values = []
        for argument, formal in zip(arguments, formals, strict=True):
            if not argument.type.is_reference:
                argument = self.convert(argument, self.types.substitute(formal, bindings), node)
            are_numbers = argument.type.is_number and formal.is_number
            if are_numbers and not self.types.is_subtype(argument.type, formal):
                self.unmodelled(f"`{method.owner.name}.{method.name}` on a `{argument.type}`", node)
            if formal.element and argument.type.element:
                self._lend(argument.type, formal, self.types.substitute(formal, bindings), node)
            values.append(self.convert(argument, formal, node))
        return values

    def _lend(self, array: JavaType, formal: JavaType, meant: JavaType, node: Node) -> None:
        """A generic method may store in an array whatever its type argument allows."""
        if array.erasure != formal.erasure and array.erasure != meant.erasure:
            self.unmodelled(f"a conversion from `{array}` to `{meant}`", node)

    def _dispatch(
        self,
        method: Method,
        receiver: Value,
        values: list[Value],
        result: Register | None,
        is_virtual: bool,
        node: Node,
    ) -> None:
        cls = receiver.type.cls
        if cls is None:  # The receiver was not modelled.
            return
        answers: dict[Method | None, list[Class]] = {}
        if is_virtual and "private" not in method.modifiers and not cls.is_enum:
            for instance in self.linker.instances(cls):
                answers.setdefault(self.types.implementation(instance, method), []).append(instance)
        if self.linker.is_open and (method.is_abstract or len(answers) > 1):
            self.linker.assume("each object has one of the classes that were read")
        tag = self.tag_of(receiver, node) if len(answers) > 1 else None
        # `Object` comes last, since it answers for arrays too.
        cases = sorted(answers.items(), key=lambda case: self.types.object in case[1]) or [(method, [cls])]
        done = Label()
        for index, (answer, instances) in enumerate(cases):
            hit, miss = Label(), Label()
            if tag is not None and (
                index < len(cases) - 1 or (self.linker.is_open and not cls.unit.is_model)
            ):
                for instance in instances:
                    self.unless(compare("!=", tag, self.linker.tag(instance)), hit, node)
                self.jump(miss)
            self.place(hit)
            if answer is None or (cls.is_enum and answer.owner is not cls):
                self.unmodelled(f"the method `{instances[0].name}.{method.name}`", node)
            else:
                self._answer(answer, receiver, values, result, node)
            if len(cases) == 1:
                return
            self.jump(done)
            self.place(miss)
        self.end(Stop("assume"), self.at(node))
        self.place(done)

    def _answer(
        self, method: Method, receiver: Value, values: list[Value], result: Register | None, node: Node
    ) -> None:
        if self.types.is_subtype(receiver.type, method.owner.type):
            receiver = self.convert(receiver, method.owner.type, node)
        formals = self.types.parameters(method)
        values = [self.arrived(value, formal, node) for value, formal in zip(values, formals, strict=True)]
        self.invoke(method, [receiver, *values], result, node)

    def invoke(self, method: Method, values: list[Value], result: Register | None, node: Node) -> None:
        if method is self.linker.main:
            self.unmodelled("a call of `main`", node)
        elif method.owner.unit.is_model and "native" in method.modifiers:
            self._native(method, values, result, node)
        else:
            self.demands.texts |= method.owner is self.types.string and method.name == "text"
            callee = FunctionAddress(self.linker.function_under(method, self.caught).name, NULL.machine)
            carrier = [self.carrier] if self.caught and self.carrier else []
            self.emit(Call(result, callee, [value.expression for value in values + carrier]), self.at(node))
            if carrier:
                self.look_for_exception(node)

    def _native(self, method: Method, values: list[Value], result: Register | None, node: Node) -> None:
        if method.name == "exit":
            self.end(Stop("exit"), self.at(node))
        elif method.name == "assume":
            done = Label()
            self.branch(self.truth(values[0], node), done, failed := Label(), self.at(node))
            self.place(failed)
            self.end(Stop("assume"), self.at(node))
            self.place(done)
        elif result is not None:
            source = "" if method.name == "hashCode" else f"{method.owner.name}.{method.name}"
            self.assign(result, self.input(self.types.result(method), source, node).expression, self.at(node))
            if result.type is not BOOL:
                self.place(Label())  # A test for zero must not swallow the number: it may be a divisor.
