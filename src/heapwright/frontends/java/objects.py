"""Lowers `new`: an object gets its class, the objects around it, and then its constructors."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.expressions import Constant
from heapwright.frontends.java.calls import CallLowering
from heapwright.frontends.java.declarations import Class, JavaType
from heapwright.frontends.java.unit import child, parts, text
from heapwright.frontends.java.values import Value


class ObjectLowering(CallLowering):
    def create(self, node: Node) -> Value:
        qualifier = parts(node)[0] if node.children[0].type != "new" else None
        nodes = parts(child(node, "arguments"))
        around = self.kept(self.value(qualifier), nodes) if qualifier else None
        context = around.type.cls if around and around.type.cls else self.cls
        anonymous = self.types.loader.by_node.get(node)
        type = anonymous.type if anonymous else self.types.resolve(child(node, "type"), context)
        type = self._inferred(type, node)
        cls = type.cls
        if cls is None or cls.is_enum or type.variable or (cls.node and not cls.is_concrete):
            return self.unmodelled(f"`new` of `{type}`", node)
        chain = [base for base in self.types.ancestors(cls) if base is cls or not base.is_interface]
        if obstacle := next(
            (b.obstacle for b in chain if b.obstacle and (b.node or self.is_partial(cls))), ""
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
            self.invoke(method, [made, *self.passed(method, bindings, arguments, node)], None, node)

    def _clear(self, made: Value, node: Node) -> None:
        assert made.type.cls is not None
        for cls in self.linker.families.get(made.type.cls, ()):
            for slot in (
                self.linker.slots[field] for field in cls.fields.values() if field in self.linker.slots
            ):
                self.put(made, slot, Constant(0, slot.type), node)
