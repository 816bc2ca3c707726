"""What the lowering of one kind of expression needs: the values of its operands, and memory for its result.

Vectors, atomics and variable arguments are lowered by functions that are handed an `OperandLowering`.
"""

from __future__ import annotations

from functools import partial

from heapwright.forms.expressions import Constant, Expression, Register
from heapwright.forms.program import Function
from heapwright.forms.types import INTEGER, Type
from heapwright.frontends.builder import Label, cast
from heapwright.frontends.c import clang, internals
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.lvalues import LvalueLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.unit import Unit


class OperandLowering(LvalueLowering):
    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function, linker, unit, checks_overflow)
        self.variables = {}
        #: The structs that live until the present statement ends, with their types.
        self.results: dict[Register, Type] = {}

    def effect(self, node: Node) -> None:
        raise NotImplementedError

    def stack_temporary(self, type: Type, node: Node) -> Register:
        raise NotImplementedError

    def scratch(self, type: Type, node: Node) -> Register:
        """Memory for a value, until the present statement ends."""
        space = self.stack_temporary(type, node)
        self.results[space] = type
        return space

    def held(self, node: Node) -> Expression:
        """As `value`, but a struct is read here, into a copy."""
        type, value = self.type_of(node), self.value(node)
        if not type.is_aggregate or value in self.results:
            return value
        space = self.scratch(type, node)
        self.write(Place(type, space), value, node)
        return space

    def known(self, node: Node) -> Constant | None:
        """clang's value of an integer. It ignores side effects, and has 64 bits."""
        type = self.type_of(node)
        number = clang.integer(node.cursor) if type.kind == INTEGER and type.size <= 8 else None
        return None if number is None else Constant(type.wrap(number), type)

    def folded(self, node: Node) -> Constant | None:
        """The value of an integer expression, if that is all there is to evaluating it."""
        return None if node.has_effect else self.known(node)

    def integer(self, node: Node) -> int | None:
        """An integer constant expression of any width."""
        constant = self.folded(node) or self.value(node)
        return constant.value if isinstance(constant, Constant) else None

    def evaluate_lengths(self, type: Type, parts: list[Node]) -> None:
        """`parts` are the expressions in a type's name. Those that make it variable are evaluated."""
        wanted = self.types.length_expressions(type)
        thunks = {}
        for part in reversed(parts) if wanted else ():
            key = internals.unconverted(part.identity) if part.is_expression else 0
            if key and key in wanted and key not in self.lengths:
                thunks[key] = partial(self._evaluate_length, key, part)
            elif key and part.has_effect and self.types.length_expressions(self.types.of(part.cursor)):
                thunks[key] = partial(self.effect, part)  # The operand of `typeof`.
        if thunks:
            self.unsequenced(list(thunks.values()), self.at(parts[0]))

    def _evaluate_length(self, key: int, node: Node) -> None:
        self.lengths[key] = self.snapshot(cast(self.value(node), self.types.size), self.at(node))
        self.place(Label())  # It is used again, so no assignment may take over the command.
