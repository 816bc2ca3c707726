"""Lowers calls. A call tests the class tag only where more than one method may answer it."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Call, Stop
from heapwright.forms.expressions import FunctionAddress, Register
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import NULL, VOID_TYPE, Class, JavaType, Method
from heapwright.frontends.java.enums import ENUM_METHODS, enum_method
from heapwright.frontends.java.intrinsics import INTRINSICS, intrinsic, native
from heapwright.frontends.java.joins import possible_types
from heapwright.frontends.java.members import is_accessible
from heapwright.frontends.java.names import NameLowering
from heapwright.frontends.java.nodes import bare, child, name_of, of_kind, parts, text, type_parameters
from heapwright.frontends.java.overloads import choose
from heapwright.frontends.java.types import Bindings
from heapwright.frontends.java.values import NOTHING, Value, compare

_INERT = ("this", "null_literal", "lambda_expression")


class CallLowering(NameLowering):
    def kept(self, value: Value, later: list[Node]) -> Value:
        """The value as it is now, even if the operands that follow assign to a variable."""
        if value.arms or self.is_own_or_new(value) or not any(map(self.cls.unit.assigns, later)):
            return value
        return value._replace(expression=self.snapshot(value.expression, self.at(later[0])))

    def operands(self, nodes: list[Node]) -> list[Value]:
        """A box among them is unboxed, if it must be, before the next one runs."""
        assigning = max((n for n, node in enumerate(nodes) if self.cls.unit.assigns(node)), default=0)
        acting = max((n for n, node in enumerate(nodes) if n and self.acts(node)), default=0)
        values = []
        for n, node in enumerate(nodes):
            value = self.kept(self.convertible(node), [nodes[assigning]] * (n < assigning))
            values.append(self.deferred(value, node) if n < acting else value)
        return values

    def acts(self, node: Node) -> bool:
        """Whether it may have an effect, or throw."""
        if node.type == "identifier":
            return not self.local(text(node)) and not self.constants.of(node, self.cls)
        return bare(node).type not in _INERT and not self.constants.of(node, self.cls)

    def call(self, node: Node) -> Value:
        name, owner = name_of(node), node.child_by_field_name("object")
        nodes = parts(child(node, "arguments"))
        if owner is None and self.cls.unit.is_model and name in INTRINSICS:
            return intrinsic(self, name, nodes, node)
        if owner is None:
            around = [cls for cls in self.cls.enclosing() if self._may_answer(cls, name)][:1]
            around = around or [
                c for c in self.types.statically_imported(name, self.cls) if self._may_answer(c, name)
            ]
            if len(set(around)) > 1:
                return self.unmodelled(f"the method `{name}`, which several imports may supply,", node)
            cls = around[0] if around else self.cls
            return self.send(cls.type, None, name, self.operands(nodes), node, is_implicit=True)
        if of_kind(node, "super"):
            base = self.value(owner) if owner.type == "super" else self._interface_of_this(owner)
            return self.send(base.type, base, name, self.operands(nodes), node, is_virtual=False)
        if cls_named := self.class_of(owner):
            return self.send(cls_named.type, None, name, self.operands(nodes), node)
        if owner.type == "identifier" and self.types.meaning(owner, self.cls) is None:
            return self.unmodelled(f"the method `{text(owner)}.{name}`", node)
        receiver = self.kept(self.value(owner), nodes)
        return self.send(receiver.type, receiver, name, self.operands(nodes), node)

    def _may_answer(self, cls: Class, name: str) -> bool:
        is_member = any(is_accessible(method, cls) for method in self.types.methods(cls, name))
        return is_member or self.types.may_have_other_method(cls, name)

    def _interface_of_this(self, node: Node) -> Value:
        cls = self.class_of(node)
        if self.this is None or cls is None or not cls.is_interface:
            return self.unmodelled("this qualified `super`", node)
        return Value(self.this.expression, cls.type)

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
        if cls is not None and cls.is_enum and name in ENUM_METHODS and not arguments and not cls.obstacle:
            return enum_method(self, cls, name, receiver, node)
        bindings = self.types.bindings(self.types.own_type(cls) if cls and is_implicit else type)
        method = self._method_called(cls, name, bindings, arguments) if cls else None
        if method is not None and cls is not None and is_implicit and not method.is_static:
            receiver = self.own_object(cls, node)
        if method is None or (receiver is None and not method.is_static):
            is_known = cls is not None and self.types.methods(cls, name)
            return self.unmodelled(
                f"the method `{type}.{name}`" + " with these arguments" * bool(is_known), node
            )
        if self.types.may_select_other(type, method, len(arguments)):
            return self.unmodelled(f"a call of `{name}` whose overload depends on an inferred type", node)
        result = self._run(method, receiver, bindings, arguments, is_virtual, node)
        if result.type.cls not in (None, self.types.string) and self.types.may_narrow_result(type, method):
            return result._replace(type=result.type.approximate())
        return result

    def _run(
        self,
        method: Method,
        receiver: Value | None,
        bindings: Bindings,
        arguments: list[Value],
        is_virtual: bool,
        node: Node,
    ) -> Value:
        is_copy = method.name == "arraycopy" and method.owner.unit.is_model
        if is_copy and arguments[0].type.erasure != arguments[2].type.erasure:
            return self.unmodelled("a copy between arrays of different types", node)
        bindings |= self._type_arguments(method, arguments, node)
        values = self.passed(method, bindings, arguments, node)
        declared = self.types.result(method)
        result = None if declared is VOID_TYPE else self.temporary(declared.machine)
        if method.is_static or receiver is None:
            if method.owner is not self.cls:
                self.trigger(method.owner, node)
            self.invoke(method, values, result, node)
        else:
            self.refuse_null(receiver, node)
            self._dispatch(method, receiver, values, result, is_virtual, node)
        if result is None:
            return NOTHING
        meant = self.types.of_member(declared, method, bindings)
        if declared.element and method.owner.unit.is_model:  # A copy has the class of the original.
            return Value(result, meant)
        is_inferred = declared.variable in type_parameters(method.node) or meant.is_wildcard
        return self.arrived(Value(result, declared), meant, node)._replace(is_inferred=is_inferred)

    def _method_called(
        self, cls: Class, name: str, bindings: Bindings, arguments: list[Value]
    ) -> Method | None:
        method = self.overload(self.types.methods(cls, name), bindings, arguments, self.cls)
        if method is None or (cls.is_record and method.owner is self.types.object):
            return None
        is_complete = method.owner.unit.is_model and not self.types.is_partial(cls)
        if is_complete or not self.types.may_have_other_method(cls, name):
            return method
        # No overload that is not known can be better than one whose types are the arguments' own.
        formals = [{formal.erasure} for formal in self.types.parameters(method)]
        return method if formals == [{t.erasure for t in possible_types(a)} for a in arguments] else None

    def overload(
        self, methods: list[Method], bindings: Bindings, arguments: list[Value], context: Class
    ) -> Method | None:
        visible = [method for method in methods if is_accessible(method, context)]
        return choose(self.types, visible, bindings, [possible_types(argument) for argument in arguments])

    def _type_arguments(self, method: Method, arguments: list[Value], node: Node) -> Bindings:
        """Those of a generic method, as they are written or else inferred."""
        variables = type_parameters(method.node)
        is_own_call = node.type == "method_invocation" and name_of(node) == method.name
        written = parts(node.child_by_field_name("type_arguments")) if variables and is_own_call else []
        if len(written) == len(variables):
            return {v: self.types.resolve(type, self.cls) for v, type in zip(variables, written, strict=True)}
        is_mixed = [len({t.erasure for t in possible_types(a) if t is not NULL}) > 1 for a in arguments]
        types = [self.types.vague if mixed else a.type for a, mixed in zip(arguments, is_mixed, strict=True)]
        return self.types.infer(method, types)

    def passed(self, method: Method, bindings: Bindings, arguments: list[Value], node: Node) -> list[Value]:
        types, declared = [argument.type for argument in arguments], self.types.parameters(method)
        values = []
        for argument, formal in zip(arguments, self.types.formals(method, types), strict=True):
            meant = self.types.substitute(formal, bindings)
            if formal.is_number and any(
                t.is_number and not self.types.is_subtype(t, formal) for t in possible_types(argument)
            ):
                self.unmodelled(f"`{method.owner.name}.{method.name}` on a `{argument.type}`", node)
            if formal.element and argument.type.element:
                self._lend(argument.type, formal, meant, node)
            if len(possible_types(argument)) > 1 or not (argument.type.is_reference and meant.is_reference):
                argument = self.convert(argument, meant, node)
            values.append(self.convert(argument, formal, node))
        if not self.types.spreads(method, types):
            return values
        last = len(declared) - 1
        if types[last:] == [self.types.vague]:
            self.unmodelled("a last argument that may or may not be an array", node)
        if (element := declared[last].element) is not None and element.variable is not None:
            self.demands.lends_arrays = True
            self.demands.fakes_arrays |= self.types.substitute(element, bindings).variable is not None
        return [*values[:last], self.array_from(declared[last], values[last:], node)]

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
                self.note_widening(self.types.result(answer), self.types.result(method))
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
        if method is self.linker.main and self.linker.is_open:
            self.unmodelled("a call of `main` beside annotations", node)
        elif method is self.linker.main:
            self.invoke(self.linker.main_when_called(method), values, result, node)
        elif method.owner.unit.is_model and "native" in method.modifiers:
            native(self, method, values, result, node)
        elif method.owner.unit.is_model and method.is_abstract:
            which = " with these arguments" * (len(method.owner.named(method.name)) > 1)
            self.unmodelled(f"the method `{method.owner.name}.{method.name}`{which}", node)
        else:
            self.demands.texts |= method.owner is self.types.string and method.name in ("text", "isAny")
            self.note_effect(function := self.linker.function_under(method, self.caught))
            callee = FunctionAddress(function.name, NULL.machine)
            carrier = [self.carrier] if self.caught and self.carrier else []
            self.emit(Call(result, callee, [value.expression for value in values + carrier]), self.at(node))
            if carrier:
                self.look_for_exception(node)
