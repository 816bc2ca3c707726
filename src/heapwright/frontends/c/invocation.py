"""Passes arguments to a function, and takes its result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from heapwright.forms.commands import Call, Release, Unmodelled
from heapwright.forms.expressions import Expression, FunctionAddress, Register
from heapwright.forms.types import NOTHING, VOID, Type
from heapwright.frontends.c import agreement, tree
from heapwright.frontends.c.expressions import ExpressionLowering
from heapwright.frontends.c.linker import IndirectCall
from heapwright.frontends.c.places import NO_VALUE
from heapwright.frontends.c.tree import Node


class Invocation(ExpressionLowering):
    slots: Register | None = None  #: the hidden last parameter of a variadic function

    def arguments(
        self, arguments: list[Node], callee: Callable[[], Expression] | None = None
    ) -> list[Expression]:
        """Their values, after that of the `callee` if there is one. GCC goes from right to left."""
        first = [] if callee is None else [callee]
        thunks: list[Callable[[], Expression]] = [*first, *(partial(self.held, a) for a in arguments[::-1])]
        values = self.unsequenced(thunks, self.at(arguments[0])) if len(thunks) > 1 else [t() for t in thunks]
        return values[: len(first)] + values[len(first) :][::-1]

    def pack(self, values: list[Expression], types: list[Type], node: Node) -> Register:
        from heapwright.frontends.c import variadics

        return variadics.pack(self, values, types, node)

    def invoke(self, callee: Expression, values: list[Expression], type: Type, node: Node) -> Expression:
        """`type` is the result's. If the callee is variadic, this packs the values that it does not name.

        A `FunctionAddress` must have the type of the function's definition.
        """
        is_direct = isinstance(callee, FunctionAddress) or node.kind != tree.CALL
        signature = (callee.type if is_direct else self.type_of(node.children[0])).target or NOTHING
        given = [self.results.get(v, v.type) if isinstance(v, Register) else v.type for v in values]
        if is_direct and node.kind == tree.CALL and node.children[0].core().kind != tree.NAME:
            written = self.type_of(node.children[0]).target or NOTHING
            if how := agreement.call_disagreement(self.types, written, signature, given, values):
                self.end(Unmodelled(f"a function that is called through a cast {how}"), self.at(node))
        if not is_direct:
            call = IndirectCall(self.at(node), signature, given, values)
            self.linker.indirect_calls.setdefault(callee, []).append(call)
        named, blocks = self.types.named_parameters.get(signature), []
        if named is not None and named <= len(values):
            blocks = [self.pack(values[named:], given[named:], node)]
            values = [*values[:named], blocks[0]]
        if type.is_aggregate:
            space = self.scratch(type, node)
            self.emit(Call(None, callee, [space, *values]), self.at(node))
            result: Register | None = space
        else:
            result = None if type.kind == VOID else self.temporary(type)
            self.emit(Call(result, callee, values), self.at(node))
        if not is_direct and signature.name.endswith("((noreturn))"):
            self.doubt("a function returns that is called through a `noreturn` pointer", self.at(node))
        if blocks:
            self.emit(Release(blocks), self.at(node))
        return result or NO_VALUE

    def model_call(self, name: str, values: list[Expression], type: Type, node: Node) -> Expression:
        model = self.linker.model(name)
        assert model is not None
        key, signature = self.linker.function(name, model, False), self.types.of(model.cursor)
        return self.invoke(FunctionAddress(key, self.types.pointer_to(signature)), values, type, node)
