"""Joins the arms of a conditional or a `switch` into one value, and converts values where they were computed.

In `Integer o = switch (k) { case 0 -> n; default -> 2; }` each arm is converted to `Integer`, so a null `n`
is not unboxed. For an argument, that type is known only when all arguments have been lowered and an overload
is chosen. So the arms are first joined as if the expression stood alone, and the value keeps their labels: a
conversion replaces the code at those labels. A box among the arguments is kept as a single arm, so that it is
unboxed before the next argument runs.
"""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Assign
from heapwright.forms.expressions import Constant
from heapwright.frontends.builder import Label
from heapwright.frontends.java.common_types import common_type
from heapwright.frontends.java.conversions import ConversionLowering
from heapwright.frontends.java.declarations import NULL, UNKNOWN, JavaType
from heapwright.frontends.java.values import Arms, Value


def possible_types(value: Value) -> list[JavaType]:
    """That of each arm."""
    if value.arms is None:
        return [value.type]
    return [type for arm, _ in value.arms.cases for type in possible_types(arm)]


def alone(value: Value) -> Value:
    """With its own type. A value that keeps its arms may be converted once, and not be used otherwise."""
    return value._replace(arms=None)


class JoinLowering(ConversionLowering):
    def join(self, cases: list[tuple[Value, Label]], node: Node) -> Value:
        """One value from several, each of which has just been computed where its label is."""
        live = [(value, label) for value, label in cases if value.type is not UNKNOWN or value.arms]
        type = common_type(self.types, [(value.type, _constant(value)) for value, _ in live])
        result = self._meet(
            Arms([(alone(value), label) for value, label in cases], done := Label()), type, node
        )
        self.place(done)
        return result._replace(arms=Arms(cases, done))

    def deferred(self, value: Value, node: Node) -> Value:
        """If it is a box that is unboxed later, that will happen here."""
        if value.arms is not None or self.types.unboxed(value.type) is value.type:
            return value
        self.jump(label := Label())
        return self.join([(value, label)], node)

    def convert(self, value: Value, type: JavaType, node: Node) -> Value:
        if value.arms is None or (
            len(value.arms.cases) == 1 and value.type.is_reference and type.is_reference
        ):
            return super().convert(alone(value), type, node)
        self.jump(resume := Label())
        result = self._meet(value.arms, type, node)
        self.place(resume)
        return result

    def _meet(self, arms: Arms, type: JavaType, node: Node) -> Value:
        result = self.temporary(type.machine)
        for value, label in arms.cases:
            label.index, label.alias = -1, None  # What stood there can no longer be reached.
            self.place(label)
            if type is UNKNOWN:
                self.unmodelled("the type of this expression", node)
            self.emit(Assign(result, self.convert(value, type, node).expression), self.at(node))
            self.jump(arms.done)
        return Value(result, type)

    def is_plain_arm(self, value: Value) -> bool:
        """A conditional whose arms are both plain has a type of its own, wherever it stands."""
        plain = self.types.unboxed(value.type)
        is_open = value.is_inferred or value.type.variable is not None or value.type.function is not None
        return not is_open and (plain is NULL or not plain.is_reference)


def _constant(value: Value) -> int | None:
    return value.expression.value if value.is_constant and isinstance(value.expression, Constant) else None
