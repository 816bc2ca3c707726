"""Decides from the declared types what a client passes to each method, and lowers the class for that."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from heapwright.clients.java.supplies import ELEMENT, MAKERS, Supplies, Supply
from heapwright.clients.java.surface import Surface
from heapwright.clients.roles import Unusable
from heapwright.forms.program import Function
from heapwright.frontends.java.declarations import Class, JavaType, Method
from heapwright.frontends.java.linker import Clients
from heapwright.frontends.java.nodes import bare, descendants, parameter_name, text
from heapwright.frontends.java.reader import Reading, is_main

#: The operand and the type of each expression that asks for the class of an object.
_CLASS_TESTS = {"instanceof_expression": ("left", "right"), "cast_expression": ("value", "type")}


class Parameter(NamedTuple):
    """An object of one of the `classes`, or the `supply`. With neither, a number or a constant of an enum."""

    type: JavaType
    classes: list[Class]
    supply: Supply | None = None


class Plan:
    """With `is_strict`, no `throw` is a refusal."""

    def __init__(self, reading: Reading, is_strict: bool) -> None:
        self._types = types = reading.types
        own = [cls for cls in types.loader.classes if cls.unit is types.loader.primary]
        bases = dict.fromkeys(base for cls in own for base in types.ancestors(cls) if base.unit.is_users)
        # With the implicit constructors, since they run the initialisers of fields.
        code = [
            m
            for base in bases
            for m in base.methods
            if (m.node or base.initialisers) and not is_main(m, types)
        ]
        self.surface = Surface(reading, reading.link_library(Clients(), code).demands.widened)
        self._supplies = supplies = Supplies(types)
        self.parameters: dict[Method, list[Parameter]] = {}
        self.unusable: dict[Method, str] = {}
        for method in self.surface.entries:
            try:
                self.parameters[method] = self._parameters(method)
            except Unusable as cause:
                self.unusable[method] = str(cause)
        unit = types.loader.add_client(supplies.source())
        made = {cls.name: cls for cls in types.loader.classes if cls.unit is unit}
        self._makers = made[MAKERS]
        refusers = frozenset(base.enclosing()[-1] for base in bases if not is_strict)
        clients = Clients(made.get(ELEMENT), tuple(supplies.excluded), refusers, frozenset(supplies.narrowed))
        makers = [method for method in self._makers.methods if method.is_static]
        self.linker = reading.link_library(clients, [*self.surface.entries, *makers])

    def maker(self, supply: Supply) -> Function:
        return self.linker.functions[self._makers.named(self._supplies.makers[supply])[0]]

    def _parameters(self, method: Method) -> list[Parameter]:
        """As the classes that inherit the method see them."""
        types, declared = self._types, self._types.parameters(method)
        receivers = self.surface.entries[method].receivers or [method.owner]
        views = [
            [types.substitute(type, types.bindings(types.own_type(cls))) for type in declared]
            for cls in receivers
        ]
        if len({tuple(type.erasure for type in view) for view in views}) > 1:
            raise Unusable("no client is built for a method that subclasses inherit at different types")
        return [self._parameter(method, index, type) for index, type in enumerate(views[0])]

    def _parameter(self, method: Method, index: int, type: JavaType) -> Parameter:
        cls = type.cls
        if not type.is_reference or (cls is not None and cls.is_enum and not cls.obstacle):
            return Parameter(type, [])
        if cls is not None and cls.unit.is_users and (classes := self.surface.instances(cls)):
            with suppress(Unusable):
                return Parameter(type, classes, self._supplies.of(type))
            return Parameter(type, classes)
        tested = self._tested_class(method, index) if cls is self._types.object else None
        if tested is not None and (classes := self.surface.instances(tested)):
            return Parameter(type, classes, self._supplies.other_than(tested))
        return Parameter(type, [], self._supplies.of(type))

    def _tested_class(self, method: Method, index: int) -> Class | None:
        """The one class of the user's that an `Object` is cast to or tested for, as in `equals`."""
        if method.body is None or not method.parameters:
            return None
        name, found = parameter_name(method.parameters[index]), set[Class | None]()
        for node in descendants(method.body):
            if node.type in _CLASS_TESTS:
                operand, written = map(node.child_by_field_name, _CLASS_TESTS[node.type])
                if operand is not None and written is not None and text(bare(operand)) == name:
                    found.add(self._types.resolve(written, method.owner).cls)
        cls = found.pop() if len(found) == 1 else None
        return cls if cls is not None and cls.unit.is_users and not cls.is_interface else None
