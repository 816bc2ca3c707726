"""Lowers the start of a function: how its parameters arrive."""

from __future__ import annotations

from heapwright.forms.commands import LARGEST_LOCAL
from heapwright.forms.expressions import Register
from heapwright.forms.types import FLOAT, NOTHING
from heapwright.frontends.c import clang, internals, tree
from heapwright.frontends.c.attributes import cleanup_of
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.statements import StatementLowering
from heapwright.frontends.c.tree import Node

_HUGE_FRAME = "this variable may overflow the stack even where its block is not entered"


class FunctionLowering(StatementLowering):
    """Call `declare_parameters`, then give an entry's parameters their values, then `store_parameters`."""

    _parameters: list[tuple[Node, Register, Register]]  #: each with its variable, and where it arrives

    def declare_parameters(self, nodes: list[Node]) -> None:
        """`nodes` is the function's tree. A parameter that lives in memory arrives in a register."""
        self._survey(nodes)
        function, scope, signature = self.function, self.scopes[0], self.types.of(nodes[0].cursor)
        if function.result.is_aggregate:
            self.result_space = function.register("", self.types.pointer_to(function.result))
            function.parameters.append(self.result_space)
        function.read_only = signature.read_only << len(function.parameters)
        function.is_variadic = signature in self.types.named_parameters
        self._parameters = []
        written = {part.identity: part for part in nodes[0].children}
        passed = self.types.parameters(signature)
        for index, cursor in enumerate(clang.parameters(nodes[0].cursor)):
            node = written.get(cursor.declaration) or Node(cursor)
            type = self.type_of(node)
            variable = arriving = self.declare(node, type, scope)
            if (
                type.kind == FLOAT and passed and passed[index] is not type
            ):  # K&R's `float` is passed as `double`.
                arriving = function.register("", passed[index])
            elif variable.in_memory:
                arriving = function.register("", variable.type if type.is_aggregate else type)
            self._parameters.append((node, variable, arriving))
            function.parameters.append(arriving)
        if function.is_variadic:
            self.slots = function.register("", self.types.pointer_to(NOTHING))
            function.parameters.append(self.slots)

    def store_parameters(self) -> None:
        if self._huge is not None:
            self.doubt(_HUGE_FRAME, self.at(self._huge))
        self.allocate_blocks(self.scopes[0])
        for node, variable, arriving in self._parameters:
            if arriving is not variable:
                type = self.type_of(node)
                self.write(
                    Place(type, variable, 0, not variable.in_memory), self.convert(arriving, type, node), node
                )
        for node, _, _ in self._parameters if self._has_body else ():
            self.evaluate_lengths(self.types.of(node.cursor), node.children)

    def _survey(self, nodes: list[Node]) -> None:
        """What must be known before the first statement is lowered."""
        self._has_body = bool(clang.is_definition(nodes[0].cursor))
        self._huge = next(filter(self._is_huge, nodes), None) if self.linker.rules.stack else None
        self.function_names = {
            name for node in nodes if node.form == internals.PREDEFINED for name in node.children
        }
        if notes := self.linker.annotations(self.unit):
            names = notes.addressed_in(nodes[0].name)
            variables = (node for node in nodes if node.kind in (tree.VARIABLE, tree.PARAMETER))
            self.in_memory.update(node.identity for node in variables if names and node.name in names)
        for node in nodes:
            if node.kind == tree.UNARY and node.operator == "&":
                operand = node.children[0].bare()
                while operand.operator == "__real__":
                    operand = operand.children[0].bare()
                if operand.kind == tree.NAME:
                    self.in_memory.add(clang.referenced(operand.cursor).declaration)
            elif node.kind == tree.VARIABLE and cleanup_of(node.cursor):
                self.in_memory.add(node.identity)
            elif node.kind == tree.COMPOUND_LITERAL:
                self.has_compound_literals = True
            elif node.kind == tree.LABEL_ADDRESS:
                self.label_addresses[clang.referenced(node.children[0].cursor).statement] = node
        if len(self.label_addresses) > 1:
            self.linker.assume("labels whose addresses are taken do not share one")

    def _is_huge(self, node: Node) -> bool:
        is_local = node.kind == tree.VARIABLE and not clang.has_global_storage(node.cursor)
        return is_local and self.types.of(node.cursor).size > LARGEST_LOCAL
