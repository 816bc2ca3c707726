"""Lowers `new`: an object gets its class, the objects around it, and then its constructors."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.expressions import Constant
from heapwright.frontends.java.calls import CallLowering
from heapwright.frontends.java.declarations import Class, JavaType
from heapwright.frontends.java.nodes import child, dotted_name, parts, text
from heapwright.frontends.java.values import Value


class ObjectLowering(CallLowering):
    def create(self, node: Node) -> Value:
        qualifier = parts(node)[0] if node.children[0].type != "new" else None
        nodes = parts(child(node, "arguments"))
        around = self.kept(self.value(qualifier), nodes) if qualifier else None
        anonymous, written = self.types.loader.by_node.get(node), child(node, "type")
        if around is not None and (anonymous or around.type.cls is None):
            return self.unmodelled("this qualified `new`", node)
        member = around and around.type.cls and self.types.member_class(around.type.cls, dotted_name(written))
        type = (
            anonymous.type if anonymous else member.type if member else self.types.resolve(written, self.cls)
        )
        if around is not None:
            type = self.types.substitute(type, self.types.bindings(around.type))
        type = self._inferred(type, node)
        cls = type.cls
        if cls is None or cls.is_enum or type.variable or (cls.node and not cls.is_concrete):
            return self.unmodelled(f"`new` of `{type}`", node)
        chain = [cls]
        while base := self.types.superclass(chain[-1]):
            chain.append(base)
        if obstacle := next((base.obstacle for base in chain if base.obstacle), ""):
            return self.unmodelled(obstacle, node)
        self.demands.constructs_boxes |= self.types.unboxed(type) is not type
        if around is not None:
            self.refuse_null(around, node, False)
        self.trigger(cls, node)
        arguments = self.operands(nodes)
        made = self.allocate(type, node)
        self._set_outers(made, chain, around, node)
        base = self.types.superclass(cls) if anonymous else None
        self.construct(base or cls, made, arguments, node, anonymous or self.cls)
        if base is not None and cls.initialisers:
            self.invoke(cls.constructors[0], [made], None, node)
        return made

    def _inferred(self, type: JavaType, node: Node) -> JavaType:
        """In `List<T> all = new List<>()`, the variable's type arguments."""
        around = node.parent.parent if node.parent and node.parent.type == "variable_declarator" else None
        written = around.child_by_field_name("type") if around else None
        if (
            type.arguments
            or written is None
            or not written.type == child(node, "type").type == "generic_type"
        ):
            return type
        declared = self.types.resolve(written, self.cls)
        return declared if declared.cls is type.cls and "?" not in text(written) else type

    def _set_outers(self, made: Value, chain: list[Class], around: Value | None, node: Node) -> None:
        """A superclass finds the object around it from its subclass, wherever `new` stands."""
        for below, inner in zip([None, *chain], chain, strict=False):
            if inner not in self.linker.slots:
                continue
            if below is None or below.is_anonymous:
                outer = around or self.own_object(self._home(inner, self.cls.enclosing()), node)
            else:
                inside = Value(made.expression, below.type)
                outer = self.own_object(self._home(inner, below.enclosing()[1:]), node, inside)
            self.put(made, self.linker.slots[inner], outer.expression, node)

    def _home(self, inner: Class, enclosing: list[Class]) -> Class:
        """The innermost class of which it is a member. That of a local class is the one around it."""
        assert inner.outer is not None
        return next(
            (cls for cls in enclosing if self.types.member_class(cls, inner.name) is inner), inner.outer
        )

    def construct(self, cls: Class, made: Value, arguments: list[Value], node: Node, caller: Class) -> None:
        """Runs a constructor of `cls`. Those of `Object` and `Number` set every field to zero."""
        base = self.types.superclass(cls)
        bindings = self.types.bindings(made.type)
        method = self.overload(cls.constructors, bindings, arguments, caller)
        if method is None or cls.obstacle:
            self.unmodelled(cls.obstacle or f"a constructor of `{cls.name}` with these arguments", node)
        elif base is None or (cls.unit.is_model and cls.name == "Number"):
            self._clear(made, node)
        elif method.node is None and not cls.initialisers and not cls.is_record:
            self.construct(base, made, [], node, cls)
        else:
            self.invoke(method, [made, *self.passed(method, bindings, arguments, node)], None, node)

    def _clear(self, made: Value, node: Node) -> None:
        """A constant field holds its value from the start."""
        assert made.type.cls is not None
        for cls in self.linker.families.get(made.type.cls, ()):
            for field in (field for field in cls.fields.values() if field in self.linker.slots):
                slot, known = self.linker.slots[field], self.constants.of_field(field)
                first = known.value if known and isinstance(known.value, int) else 0
                self.put(made, slot, Constant(first, slot.type), node)
