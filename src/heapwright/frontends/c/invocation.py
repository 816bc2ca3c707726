"""Passes arguments to a function, and takes its result."""

from __future__ import annotations

from heapwright.forms.commands import Call
from heapwright.forms.expressions import (
    Expression,
    FunctionAddress,
    Register,
)
from heapwright.forms.types import NOTHING, VOID, Type
from heapwright.frontends.c.initialisers import InitialiserLowering
from heapwright.frontends.c.places import NO_VALUE
from heapwright.frontends.c.tree import Node


class Invocation(InitialiserLowering):
    results: list[Register]  #: the structs that calls in the present statement have returned

    def stack_temporary(self, type: Type, node: Node) -> Register:
        raise NotImplementedError

    def invoke(self, callee: Expression, values: list[Expression], type: Type, node: Node) -> Expression:
        if type.is_aggregate:
            space = self.stack_temporary(type, node)
            self.results.append(space)
            self.emit(Call(None, callee, [space, *values]), self.at(node))
            return space
        result = None if type.kind == VOID else self.temporary(type)
        self.emit(Call(result, callee, values), self.at(node))
        return result or NO_VALUE

    def arguments(self, arguments: list[Node]) -> list[Expression]:
        self.note_open_order(arguments)
        return [self.value(argument) for argument in reversed(arguments)][::-1]

    def model_call(self, name: str, values: list[Expression], type: Type, node: Node) -> Expression:
        model = self.linker.model(name)
        assert model is not None
        callee = FunctionAddress(self.linker.function(name, model, False), self.types.pointer_to(NOTHING))
        return self.invoke(callee, values, type, node)
