"""Which classes a client can name or come by, and which methods it can call.

It names the file's top-level and public classes, and each class that one of their methods takes. It also
holds what they return: so a private iterator is called through `Iterator`, and a private node is not called.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.frontends.java.declarations import CONSTRUCTOR, Class, JavaType, Method, Variable
from heapwright.frontends.java.reader import Reading, is_main


class Entry(NamedTuple):
    declaration: Method  #: the method that a client names, which may be that of an interface
    receivers: list[Class]  #: the classes of the objects on which that call runs this code


def is_visible(cls: Class) -> bool:
    """Whether code outside its file can name it."""
    return all(
        "private" not in each.modifiers and (each.outer is None or each.outer.nested.get(each.name) is each)
        for each in cls.enclosing()
    )


def is_handed_out(field: Variable) -> bool:
    """Whether it stands for a getter, so that a client calls the object in it."""
    return (
        field.modifiers.issuperset(("public", "final")) and not field.is_static and field.owner.unit.is_users
    )


class Surface:
    """`widened` are the classes whose objects the code passes for a type of the library."""

    def __init__(self, reading: Reading, widened: set[Class]) -> None:
        self._types, self._widened = reading.types, widened
        self._classes = [cls for cls in self._types.loader.classes if cls.unit.is_users and cls.node]
        self._primary = self._types.loader.primary
        self.entries: dict[Method, Entry] = {}
        self.named: list[Class] = []
        self.held: list[Class] = []
        self.statics: list[Variable] = []  #: the fields in which a client finds objects
        for cls in self._classes:
            if cls.unit is self._primary and self._is_offered(cls):
                self._name(cls)
        self.entries = {method: entry for method, entry in self.entries.items() if self._can_call(method)}

    def _can_call(self, method: Method) -> bool:
        """Not if it takes an object that a client can neither make nor come by."""
        classes = (type.cls for type in self._types.parameters(method) if type.cls in self._classes)
        return all(
            is_visible(cls) or any(each in self.held for each in self.instances(cls))
            for cls in classes
            if cls
        )

    def guard(self, method: Method) -> Method | None:
        """Of a `next` that only iterators have, their `hasNext`."""
        types, receivers = self._types, self.entries[method].receivers
        bases = (base for cls in receivers[:1] for base in types.ancestors(cls) if base.unit.is_model)
        iterator = next((base for base in bases if base.name == "Iterator"), None)
        if iterator is None or not all(iterator in types.ancestors(cls) for cls in receivers):
            return None
        if types.implementation(receivers[0], iterator.named("next")[0]) is not method:
            return None
        first, *others = (types.implementation(cls, iterator.named("hasNext")[0]) for cls in receivers)
        return first if first in self.entries and all(each is first for each in others) else None

    def _is_offered(self, cls: Class) -> bool:
        """A nested class that is not public is a part of the class around it, unless that has no methods."""
        outer = cls.outer
        if outer is None or not is_visible(cls):
            return outer is None
        is_namespace = all(method.node is None or is_main(method, self._types) for method in outer.methods)
        is_public = outer.is_interface or not cls.modifiers.isdisjoint(("public", "protected"))
        return (is_public or is_namespace) and self._is_offered(outer)

    def instances(self, cls: Class) -> list[Class]:
        """The user's classes that an object of this type may have."""
        return [
            each
            for each in self._classes
            if each.is_concrete and not each.is_enum and cls in self._types.ancestors(each)
        ]

    def classes_of(self, type: JavaType) -> list[Class]:
        """Those of a value that the library hands out. One of a type variable is the client's own."""
        if type.cls is None or (type.variable is not None and type.cls.unit.is_model):
            return []
        is_own = type.cls.unit.is_users and type.cls.node is not None
        return [
            cls
            for cls in self.instances(type.cls)
            if is_own or not self._widened.isdisjoint(self._types.ancestors(cls))
        ]

    def _name(self, cls: Class) -> None:
        if cls in self.named or not is_visible(cls):
            return
        self.named.append(cls)
        can_be_made = cls.is_concrete and not (cls.is_inner or cls.is_enum)
        is_enum = cls.is_enum and not cls.obstacle  # Its constants are numbers, which a client need not hold.
        for method in cls.methods:
            if "private" in method.modifiers or is_main(method, self._types):
                continue
            if method.name == CONSTRUCTOR and can_be_made:
                self._enter(method, method, cls)
                self._hold(cls)
            elif (method.is_static or is_enum) and method.body is not None and method.name != CONSTRUCTOR:
                self._enter(method, method, None)
        for field in cls.fields.values() if cls.unit is self._primary else ():
            type = self._types.of_field(field)
            if field.is_static and "private" not in field.modifiers and self.classes_of(type):
                self.statics.append(field)
                self._receive(type)

    def _hold(self, cls: Class) -> None:
        if cls in self.held:
            return
        self.held.append(cls)
        types = self._types
        for base in types.ancestors(cls):
            for declared in base.methods:
                if declared.is_static or declared.name == CONSTRUCTOR or "private" in declared.modifiers:
                    continue
                # It may override a method that no model declares.
                is_inherited = "public" in declared.modifiers and types.may_have_other_method(
                    cls, declared.name
                )
                if is_visible(base) or is_inherited:
                    method = types.implementation(cls, declared)
                    if (
                        method is not None
                        and method.owner.unit.is_users
                        and (method.body or method.component)
                    ):
                        self._enter(method, declared, cls)
            for field in filter(is_handed_out, base.fields.values()):
                self._receive(types.of_field(field))

    def _enter(self, method: Method, declaration: Method, receiver: Class | None) -> None:
        is_new = method not in self.entries
        receivers = self.entries.setdefault(method, Entry(declaration, [])).receivers
        receivers += [receiver] if receiver is not None and receiver not in receivers else []
        if is_new:
            for type in self._types.parameters(method):
                if type.cls is not None and type.cls in self._classes and not type.cls.is_enum:
                    for cls in (type.cls, *self.instances(type.cls)):
                        self._name(cls)
            self._receive(self._types.result(method))

    def _receive(self, type: JavaType) -> None:
        """An object of another file is followed only if a method here takes such objects."""
        for cls in self.classes_of(type):
            is_taken = any(base in self.named for base in self._types.ancestors(cls))
            if cls.unit is self._primary or is_taken:
                self._hold(cls)
        for part in (*type.arguments, *filter(None, [type.element])) if type.variable is None else ():
            self._receive(part)
