"""Lowers calls and `new`. A call tests the class tag only where more than one method may answer it."""

from __future__ import annotations

import re

from tree_sitter import Node

from heapwright.forms.commands import Call, Stop
from heapwright.forms.expressions import Constant, FunctionAddress, Register
from heapwright.forms.types import BOOL, INT
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.java.declarations import INT_TYPE, NULL, VOID_TYPE, Class, JavaType, Method
from heapwright.frontends.java.names import NameLowering
from heapwright.frontends.java.printing import fits
from heapwright.frontends.java.types import Bindings
from heapwright.frontends.java.unit import child, name_of, of_kind, parts, text
from heapwright.frontends.java.values import NO_VALUE, Value, compare

NOTHING = Value(NO_VALUE.expression, VOID_TYPE)
_PRINTERS = {("String", "format")} | {
    (stream, name) for stream in ("System.out", "System.err") for name in ("print", "println", "printf")
}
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

    # Methods

    def call(self, node: Node) -> Value:
        name, owner = name_of(node), node.child_by_field_name("object")
        nodes = parts(child(node, "arguments"))
        if owner is None and self.cls.unit.is_model and name in ("unmodelled", "asKey"):
            return self._intrinsic(name, nodes[0], node)
        if owner is None:
            around = (*self.cls.enclosing(), *self.statically_imported(name))
            cls = next((c for c in around if self._may_answer(c, name)), self.cls)
            return self.send(cls.type, None, name, self.operands(nodes), node, is_implicit=True)
        if (text(owner), name) in _PRINTERS:
            library = self.class_of(child(owner, "object") if owner.type == "field_access" else owner)
            if library is not None and library.unit.is_model:
                return self._print(name, nodes, node)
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
        return bool(self.types.methods(cls, name)) or cls.has_implicit_accessor(name) or self._is_partial(cls)

    def _is_partial(self, cls: Class) -> bool:
        """Whether it may inherit methods that are not known."""
        base = self.types.superclass(cls)
        return cls.node is None or (base is not None and self._is_partial(base))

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

    def _print(self, name: str, nodes: list[Node], node: Node) -> Value:
        values = self.operands(nodes)
        if name in ("printf", "format"):
            types = [repr(self.types.unboxed(value.type)) for value in values[1:]]
            if not nodes or nodes[0].type != "string_literal" or not fits(text(nodes[0]), types):
                return self.unmodelled("this format", node)
        elif values and repr(values[0].type) == "char[]":
            self.refuse_null(values[0], node)
        self.show(values, node, name != "println")
        return self.string(node) if name == "format" else NOTHING

    def show(self, values: list[Value], node: Node, needs_text: bool = False) -> None:
        """Turns values into text. The text is not modelled, so only the user's code matters in that.

        With `needs_text`, a `toString` that returns null is a fault.
        """
        runs_code = self.linker.overriding("toString", "hashCode", "getMessage", "getLocalizedMessage")
        for value in values:
            cls = value.type.cls
            if cls is None or self.is_value_class(cls):
                continue
            if cls.obstacle or (cls.is_enum and cls in self.linker.overriding("toString")):
                self.unmodelled(f"an implicit call of `{cls.name}.toString`", node)
            elif runs_code and not cls.is_enum:
                self.unless(compare("!=", value.expression, 0), done := Label(), node)
                shown = self.send(value.type, value, "toString", [], node)
                if needs_text:
                    self.refuse_null(shown, node)
                self.place(done)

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
            self.refuse_null(receiver, node)
            self.assume_ordinal(receiver, node)
            return Value(binary("-", receiver.expression, Constant(1, INT), INT), INT_TYPE)
        if cls is not None and not arguments and cls.has_implicit_accessor(name):
            holder = self.own_object(cls, node) if is_implicit else receiver
            return self.read(self.member(cls, holder, name, node), node)
        bindings = self.types.bindings(self.types.own_type(cls) if cls and is_implicit else type)
        candidates = self.types.methods(cls, name) if cls and not self._is_partial(cls) else []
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
        values = self._arguments(method, bindings, arguments, node)
        declared = self.types.result(method)
        result = None if declared is VOID_TYPE else self.temporary(declared.machine)
        if method.is_static or receiver is None:
            if method.owner not in self.cls.enclosing()[:1]:
                self.trigger(method.owner, node)
            self._invoke(method, values, result, node)
        else:
            self.refuse_null(receiver, node)
            self._dispatch(method, receiver, values, result, is_virtual, node)
        if result is None:
            return NOTHING
        return self.arrived(Value(result, declared), self.types.substitute(declared, bindings), node)

    def _arguments(
        self, method: Method, bindings: Bindings, arguments: list[Value], node: Node
    ) -> list[Value]:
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
            values.append(self.convert(argument, formal, node))
        return values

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
        self._invoke(method, [receiver, *values], result, node)

    def _invoke(self, method: Method, values: list[Value], result: Register | None, node: Node) -> None:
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

    # Objects

    def create(self, node: Node) -> Value:
        qualifier = parts(node)[0] if node.children[0].type != "new" else None
        nodes = parts(child(node, "arguments"))
        around = self.kept(self.value(qualifier), nodes) if qualifier else None
        context = around.type.cls if around and around.type.cls else self.cls
        anonymous = self.types.loader.by_node.get(node)
        type = anonymous.type if anonymous else self.types.resolve(child(node, "type"), context)
        cls = type.cls
        if cls is None or cls.is_enum or type.variable or (cls.node and not cls.is_concrete):
            return self.unmodelled(f"`new` of `{type}`", node)
        chain = [base for base in self.types.ancestors(cls) if base is cls or not base.is_interface]
        if obstacle := next(
            (b.obstacle for b in chain if b.obstacle and (b.node or self._is_partial(cls))), ""
        ):
            return self.unmodelled(obstacle, node)
        if around is not None:
            self.refuse_null(around, node)
        self.trigger(cls, node)
        arguments = self.operands(nodes)
        made = self.allocate(type, node)
        for inner in chain:
            if inner in self.linker.slots and inner.outer is not None:
                outer = around or self._enclosing_for(inner.outer, node)
                self.put(made, self.linker.slots[inner], outer.expression, node)
        base = self.types.superclass(cls) if anonymous else None
        self.construct(base or cls, made, arguments, node)
        if base is not None and cls.initialisers:
            self._invoke(cls.constructors[0], [made], None, node)
        return made

    def _enclosing_for(self, outer: Class, node: Node) -> Value:
        around = (cls for cls in self.cls.enclosing() if outer in self.types.ancestors(cls))
        return self.own_object(next(around, outer), node)

    def construct(self, cls: Class, made: Value, arguments: list[Value], node: Node) -> None:
        """Runs a constructor of `cls`. The one of `Object` sets every field to zero."""
        base = self.types.superclass(cls)
        bindings = self.types.bindings(made.type)
        method = self.types.overload(cls.constructors, bindings, [argument.type for argument in arguments])
        if method is None or cls.obstacle:
            self.unmodelled(cls.obstacle or f"a constructor of `{cls.name}` with these arguments", node)
        elif base is None:
            self._clear(made, node)
        elif method.node is None and not cls.initialisers and not cls.is_record:
            self.construct(base, made, [], node)
        else:
            self._invoke(method, [made, *self._arguments(method, bindings, arguments, node)], None, node)

    def _clear(self, made: Value, node: Node) -> None:
        assert made.type.cls is not None
        for cls in self.linker.families.get(made.type.cls, ()):
            for slot in (
                self.linker.slots[field] for field in cls.fields.values() if field in self.linker.slots
            ):
                self.put(made, slot, Constant(0, slot.type), node)
