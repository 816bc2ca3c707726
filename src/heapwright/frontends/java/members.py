"""Which variable, class or method a name selects: chapters 6 and 8 of the Java Language Specification."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.frontends.java.declarations import Class, JavaType, Member, Method, Variable
from heapwright.frontends.java.loader import Loader
from heapwright.frontends.java.nodes import child, contains, dotted_name, parts, text
from heapwright.frontends.java.omissions import OMITTED
from heapwright.frontends.java.types import Types


def is_accessible(member: Member, context: Class) -> bool:
    """The models are one package, so what they do not make public is hidden from the user's code."""
    owner, words = member.owner, member.modifiers
    if "private" in words:
        return owner.enclosing()[-1] is context.enclosing()[-1]
    if "public" in words or owner.is_interface or owner.unit.package == context.unit.package:
        return True
    return "protected" in words and any(_inherits(around, owner) for around in context.enclosing())


def _inherits(cls: Class, base: Class) -> bool:
    return cls is base or any(above.cls and _inherits(above.cls, base) for above in cls.supertypes or ())


def _is_inherited(member: Member, cls: Class) -> bool:
    return "private" not in member.modifiers and is_accessible(member, cls)


def _is_instance(type: JavaType, formal: JavaType) -> bool:
    """Whether some type argument gives both the same erasure."""
    if type.element and formal.element:
        return _is_instance(type.element, formal.element)
    return type.erasure == formal.erasure or (formal.variable is not None and type.is_reference)


class Members(Types):
    def __init__(self, loader: Loader) -> None:
        super().__init__(loader)
        self._methods: dict[tuple[Class, str], list[Method]] = {}
        self._implementations: dict[tuple[Class, Method], Method | None] = {}

    # Variables

    def field(self, cls: Class, name: str) -> Variable | None:
        """Declared or inherited. A field that is not inherited still hides those above it."""
        if name in cls.fields:
            return cls.fields[name]
        above = (self.field(base.cls, name) for base in self.supertypes(cls) if base.cls)
        return next((field for field in above if field and _is_inherited(field, cls)), None)

    def meaning(self, name: Node, context: Class) -> Node | Class | None:
        """A local variable's declaration, or else the class in which the simple name is found."""
        local = context.unit.variables.find(word := text(name), name)
        for cls in context.enclosing():
            if local is not None and cls.node is not None and contains(cls.node, local):
                is_unsure = local.type == "instanceof_expression" and self.holder_of(word, context)
                return name if is_unsure else local
            if self._holds(cls, word):
                return cls
        return self.holder_of(word, context)

    def holder_of(self, name: str, context: Class) -> Class | None:
        classes = (*context.enclosing(), *self.statically_imported(name, context))
        return next((cls for cls in classes if self._holds(cls, name)), None)

    def _holds(self, cls: Class, name: str) -> bool:
        if self.field(cls, name) is not None or name in cls.constants:
            return True
        # What a class that was not read may hand down hides a field further out.
        return self.is_partial(cls) and cls.outer is not None and self.holder_of(name, cls.outer) is not None

    def statically_imported(self, name: str, context: Class) -> list[Class]:
        """The classes that may supply it. An import by name hides those by `*`."""
        for ending in ("." + name, ".*"):
            if paths := [p.removesuffix(ending) for p in context.unit.static_imports if p.endswith(ending)]:
                return [self.imported(path, context) or self.missing(path, context) for path in paths]
        return []

    def class_of(self, node: Node, context: Class) -> Class | None:
        """The class that the expression names, if it is no value. A variable wins over a class."""
        if not (name := dotted_name(node)):
            return None
        first = node
        while first.type == "field_access":
            first = child(first, "object")
        if self.meaning(first, context) is not None:
            return None
        if node.type == "field_access" and (outer := self.class_of(child(node, "object"), context)):
            last = text(child(node, "field"))
            return None if self._holds(outer, last) else self.member_class(outer, last)
        return self.class_named(name, context, node)

    # Methods

    def methods(self, cls: Class, name: str) -> list[Method]:
        """Those that no other overrides. A class's method wins over an interface's."""
        if (cls, name) not in self._methods:
            owners = sorted(self.ancestors(cls), key=lambda c: (c.is_interface, -len(self.ancestors(c))))
            found: list[Method] = []
            for method in (m for owner in owners for m in owner.named(name)):
                stays = "private" in method.modifiers or (method.is_static and method.owner.is_interface)
                if (method.owner is cls or not stays) and not any(
                    other.owner is not method.owner and self._overrides(cls, other, method) for other in found
                ):
                    found.append(method)
            self._methods[cls, name] = found
        return self._methods[cls, name]

    def may_have_other_method(self, cls: Class, name: str) -> bool:
        """Whether it may inherit a method of this name that no model declares."""
        names = [base.name for base in self.ancestors(cls) if base.unit.is_model]
        names += ["Enum"] * cls.is_enum
        return self.is_partial(cls) or any(name in OMITTED.get(base, ()) for base in names)

    def narrower(self, type: JavaType) -> list[Class]:
        """The other classes whose members the compiler may see in a value of this type."""
        classes = self.loader.classes if type.is_approximate else []
        return [cls for cls in classes if cls is not type.cls and type.cls in self.ancestors(cls)]

    def may_select_other(self, type: JavaType, method: Method, count: int) -> bool:
        """Whether a narrower type has a method for so many arguments that hides or overloads this one."""
        own = self.methods(type.cls, method.name) if type.cls else []
        return any(
            (other.is_variadic or len(other.parameters) == count)
            and other not in own
            and (other.is_static or not any(self._overrides(cls, other, known) for known in own))
            for cls in self.narrower(type)
            for other in self.methods(cls, method.name)
        )

    def may_narrow_result(self, type: JavaType, method: Method) -> bool:
        """Whether a narrower type overrides the method with another result type."""
        others = (other for cls in self.narrower(type) for other in self.methods(cls, method.name))
        return any(self.result(other).erasure != self.result(method).erasure for other in others)

    def _overrides(self, cls: Class, method: Method, other: Method) -> bool:
        """In an object of this class."""
        if len(method.parameters or method.signature[1:]) != len(other.parameters or other.signature[1:]):
            return False
        if not (self._has_signature(cls, method, other) or self._overrides_by_inference(method, other)):
            return False
        between = (m for base in self.ancestors(method.owner)[1:] for m in base.named(method.name))
        return is_accessible(other, method.owner) or any(
            other.owner in self.ancestors(m.owner)[1:]
            and self._overrides(cls, method, m)
            and self._overrides(cls, m, other)
            for m in between
        )

    def _has_signature(self, cls: Class, method: Method, other: Method) -> bool:
        bindings = self.bindings(self.own_type(cls))
        one, two = (
            [[t.erasure for t in types], [self.substitute(t, bindings).erasure for t in types]]
            for types in (self.parameters(method), self.parameters(other))
        )
        return any(signature in two for signature in one)

    def _overrides_by_inference(self, method: Method, other: Method) -> bool:
        """In `new Order<>() { ... }`, the type arguments are such that each method overrides one."""
        cls = method.owner
        written = child(cls.node, "type") if cls.node and cls.is_anonymous else None
        if written is None or written.type != "generic_type" or parts(parts(written)[-1]):
            return False
        above = (m for base in self.ancestors(cls)[1:] for m in base.named(method.name))
        if "private" in method.modifiers or any(self._has_signature(cls, method, m) for m in above):
            return False
        return all(map(_is_instance, self.parameters(method), self.parameters(other)))

    def implementation(self, cls: Class, method: Method) -> Method | None:
        """What a call of `method` runs on an object of exactly this class. None if that is not modelled."""
        if (cls, method) not in self._implementations:
            same = (
                m for m in self.methods(cls, method.name) if m is method or self._overrides(cls, m, method)
            )
            found = next(same, None)
            is_derived = cls.is_record and found is not None and found.owner is self.object
            # An interface that was not read may have a more specific default method.
            is_unsure = found is not None and found.owner.is_interface and self.is_partial(cls)
            is_modelled = found is not None and not (found.is_abstract or is_derived or is_unsure)
            self._implementations[cls, method] = found if is_modelled else None
        return self._implementations[cls, method]
