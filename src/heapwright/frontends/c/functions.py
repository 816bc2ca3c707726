"""Lowers the start of a function: how its parameters arrive."""

from __future__ import annotations

from heapwright.forms.expressions import Register
from heapwright.forms.types import NOTHING
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.statements import StatementLowering, cleanup_of
from heapwright.frontends.c.tree import Node


class FunctionLowering(StatementLowering):
    """Call `declare_parameters`, then give an entry's parameters their values, then `store_parameters`."""

    _copies: list[tuple[Place, Register, Node]]

    def declare_parameters(self, nodes: list[Node]) -> None:
        """`nodes` is the function's tree. A parameter that lives in memory arrives in a register."""
        self._find_variables_in_memory(nodes)
        function, scope = self.function, self.scopes[0]
        if function.result.is_aggregate:
            self.result_space = function.register("", self.types.pointer_to(function.result))
            function.parameters.append(self.result_space)
        self._copies = []
        for node in map(Node, clang.parameters(nodes[0].cursor)):
            type = self.type_of(node)
            register = scope.names[node.name] = self.declare(node, type, scope)
            if register.in_memory:
                arriving = function.register("", register.type if type.is_aggregate else type)
                self._copies.append((Place(type, register), arriving, node))
                register = arriving
            function.parameters.append(register)
        if self.types.of(nodes[0].cursor) in self.types.named_parameters:
            self.slots = function.register("", self.types.pointer_to(NOTHING))
            function.parameters.append(self.slots)

    def store_parameters(self) -> None:
        self.allocate_blocks(self.scopes[0])
        for place, arriving, node in self._copies:
            self.write(place, arriving, node)

    def _find_variables_in_memory(self, nodes: list[Node]) -> None:
        for node in nodes:
            if node.kind == tree.UNARY and node.operator == "&" and node.children[0].bare().kind == tree.NAME:
                self.in_memory.add(clang.referenced(node.children[0].bare().cursor).declaration)
            elif node.kind == tree.VARIABLE and cleanup_of(node):
                self.in_memory.add(node.identity)
