"""Passes arguments to a function, and takes its result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from heapwright.forms.commands import Call, Release
from heapwright.forms.expressions import Expression, FunctionAddress, Register
from heapwright.forms.types import NOTHING, VOID, Type
from heapwright.frontends.c import tree
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.variadics import VariadicLowering


class Invocation(VariadicLowering):
    results: list[Register]  #: the structs that calls in the present statement have taken or returned
    passed_structs: dict[Expression, Type]  #: the values that stand for a struct and not for its address

    def invoke(self, callee: Expression, values: list[Expression], type: Type, node: Node) -> Expression:
        """`type` is the result's. If the callee is variadic, this packs the values that it does not name.

        A `FunctionAddress` must have the type of the function's definition.
        """
        is_direct = isinstance(callee, FunctionAddress) or node.kind != tree.CALL
        signature = (callee.type if is_direct else self.type_of(node.children[0])).target or NOTHING
        named, blocks = self.types.named_parameters.get(signature), []
        if named is not None and named <= len(values):
            rest = values[named:]
            blocks = [self.pack(rest, [self.passed_structs.get(value, value.type) for value in rest], node)]
            values = [*values[:named], blocks[0]]
        if type.is_aggregate:
            space = self._struct_space(type, node)
            self.emit(Call(None, callee, [space, *values]), self.at(node))
            result: Register | None = space
        else:
            result = None if type.kind == VOID else self.temporary(type)
            self.emit(Call(result, callee, values), self.at(node))
        if blocks:
            self.emit(Release(blocks), self.at(node))
        return result or NO_VALUE

    def _struct_space(self, type: Type, node: Node) -> Register:
        self.results.append(self.stack_temporary(type, node))
        return self.results[-1]

    def argument(self, node: Node) -> Expression:
        """A struct is read here, into a copy, whatever the callee then does with it."""
        type, value = self.type_of(node), self.value(node)
        if not type.is_aggregate:
            return value
        if value not in self.results:
            space = self._struct_space(type, node)
            self.write(Place(type, space), value, node)
            value = space
        self.passed_structs[value] = type
        return value

    def arguments(
        self, arguments: list[Node], callee: Callable[[], Expression] | None = None
    ) -> list[Expression]:
        """Their values, after that of the `callee` if there is one. GCC goes from right to left."""
        first = [] if callee is None else [callee]
        thunks = [*first, *(partial(self.argument, argument) for argument in reversed(arguments))]
        values = self.unsequenced(thunks, self.at(arguments[0])) if len(thunks) > 1 else [t() for t in thunks]
        return values[: len(first)] + values[len(first) :][::-1]

    def model_call(self, name: str, values: list[Expression], type: Type, node: Node) -> Expression:
        model = self.linker.model(name)
        assert model is not None
        key = self.linker.function(name, model, False)
        return self.invoke(
            FunctionAddress(key, self.types.pointer_to(self.types.of(model.cursor))), values, type, node
        )
