"""Lowers calls: to the user's function, to a built-in, or to a model of the C library."""

from __future__ import annotations

from heapwright.forms.commands import Fail, Unmodelled
from heapwright.forms.expressions import (
    Expression,
    FunctionAddress,
)
from heapwright.frontends.c import builtins, clang, formats, library, primitives, tree
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.linker import Definition
from heapwright.frontends.c.places import NO_VALUE
from heapwright.frontends.c.tree import Node


class CallLowering(Invocation):
    def function_address(self, node: Node) -> Expression:
        """The user's definition, else our model, else a function without a body."""
        name = node.name.removeprefix("__builtin_")
        declared = Definition(self.unit, clang.referenced(node.cursor))
        found = self.linker.definitions(self.unit, name, False)
        notes = self.linker.annotations(self.unit)
        if notes is not None and name in notes.contracts and name not in self.unit.functions:
            found = [declared]  # The contract is the interface, wherever the body is.
        if name in self.linker.rules.error_functions:
            found, name = [], "reach_error"
        if not found and (model := self.linker.model(name)) is not None:
            found = [model]
        found = found or self.linker.definitions(self.unit, name, True)
        if len(found) > 1:
            files = " and ".join(definition.unit.path for definition in found)
            self.end(Unmodelled(f"`{name}` is defined twice, in {files}"), self.at(node))
        definition = found[0] if found else declared
        key = self.linker.function(name, definition, self.checks_overflow)
        return FunctionAddress(key, self.type_of(Node(definition.cursor)))

    def call(self, node: Node) -> Expression:
        callee, *arguments = node.children
        named = callee.core()
        if named.kind == tree.NAME and clang.referenced(named.cursor).kind == tree.FUNCTION_DECLARATION:
            name = named.name
            if name in self.linker.rules.error_functions:
                self.end(Fail("assertion", f"`{name}` is called"), self.at(node))
                return NO_VALUE
            if not self.linker.definitions(self.unit, name, False):
                plain = name.removeprefix("__builtin_")
                result = (
                    primitives.lower(self, name, node, arguments)
                    or builtins.lower(self, name, node, arguments)
                    or formats.lower(self, plain, node, arguments)
                    or library.lower(self, plain, node, arguments)
                )
                if result is not None:
                    return result
            target, values = self.function_address(named), self.arguments(arguments)
        else:
            target, *values = self.arguments(arguments, lambda: self.value(callee))
        return self.invoke(target, values, self.type_of(node), node)
