"""Lowers C expressions. Each form is named here, and any other makes the verdict `unknown`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from heapwright.forms.commands import Allocate, Assign, Input
from heapwright.forms.expressions import COMPARISONS, Constant, Enclosing, Expression, Global, Register
from heapwright.forms.program import Function
from heapwright.forms.types import BOOL, INT, INTEGER, NOTHING, POINTER, UNION, VOID, Type
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.c import clang, internals, tree
from heapwright.frontends.c.bit_fields import check_width
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.lvalues import is_place
from heapwright.frontends.c.operands import OperandLowering
from heapwright.frontends.c.order import modified_unsequenced
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import contains_array, integer_type, is_atomic
from heapwright.frontends.c.unit import Unit

if TYPE_CHECKING:
    from heapwright.frontends.c.placement import Placement

_STEPS = ("x++", "x--", "++x", "--x")
_FOLDED = (internals.TYPE_TRAIT, internals.SOURCE_LOCATION)
_LOWEST_LABEL = 4096


class ExpressionLowering(OperandLowering):
    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function, linker, unit, checks_overflow)
        self.placement: Placement | None = None  #: of the annotations, if the file has any
        self.discarded: Node | None = None  #: the latest expression whose value is not used

    def call(self, node: Node) -> Expression:
        raise NotImplementedError

    def statement_expression(self, node: Node) -> Expression:
        raise NotImplementedError

    def annotations_before(self, node: Node) -> None:
        if self.placement:
            self.placement.before(node)

    def value(self, node: Node) -> Expression:
        node = node.bare()
        kind = node.kind
        if kind == tree.CAST or node.form == internals.CONVERSION:
            return self._conversion(node)
        if kind == tree.NAME:
            return self._name(node)
        if is_place(node):
            return self.read(self.place_of(node), node)
        if kind in (tree.INTEGER_LITERAL, tree.FLOAT_LITERAL):
            type = self.type_of(node)
            bits = internals.literal_bits(node.cursor)
            return (
                self.unmodelled(f"the type `{type}`", node)
                if type.is_aggregate
                else Constant(type.wrap(bits), type)
            )
        if kind == tree.BINARY:
            return self._binary(node)
        if kind == tree.CALL:
            return self.call(node)
        if kind == tree.UNARY:
            return self._unary(node)
        if kind == tree.COMPOUND_ASSIGNMENT:
            return self._update(node, node.operator, False)
        if kind == tree.CONDITIONAL:
            return self._conditional(node)
        if kind == tree.SIZEOF:
            return self._measure(node)
        if kind == tree.STATEMENT_EXPRESSION:
            return self.statement_expression(node)
        if kind in (tree.CHARACTER_LITERAL, tree.BOOL_LITERAL) or node.form in _FOLDED:
            return self.known(node) or self.unmodelled("the name of a place in the source", node)
        if kind in (tree.NULLPTR, tree.LABEL_ADDRESS):
            return Constant(0 if kind == tree.NULLPTR else label_address(node), self.type_of(node))
        if node.form == internals.ELVIS:
            return self._elvis(node)
        from heapwright.frontends.c import extensions

        return extensions.value(self, node)

    def effect(self, node: Node) -> None:
        """Evaluates an expression whose value is not used."""
        node = node.bare()
        if node.operator in ("x++", "x--"):
            self._update(node, node.operator[1], False)
        elif node.operator == ",":
            self.effect(self._past_comma(node))
        elif node.form == internals.CONVERSION:
            self.held(node)
        else:
            self.discarded = node
            self.value(node)

    def _past_comma(self, node: Node) -> Node:
        """Evaluates the left operand, and gives the right one."""
        self.effect(node.children[0])
        self.sequence_point()
        self.annotations_before(node.children[1])
        return node.children[1]

    def condition(self, node: Node, yes: Label, no: Label) -> None:
        node = node.bare()
        if node.operator == "!":
            self.condition(node.children[0], no, yes)
        elif node.operator in ("&&", "||"):
            second = Label()
            first_yes, first_no = (second, no) if node.operator == "&&" else (yes, second)
            self.condition(node.children[0], first_yes, first_no)
            self.place(second)
            self.annotations_before(node.children[1])
            self.condition(node.children[1], yes, no)
        else:
            self.branch(self._test(self.value(node), node), yes, no, self.at(node))
            self.sequence_point()

    def _test(self, value: Expression, node: Node) -> Expression:
        type = self.type_of(node)
        return self.truth(self.convert_from(value, type, BOOL, node) if type.is_aggregate else value, node)

    def _name(self, node: Node) -> Expression:
        declaration = clang.referenced(node.cursor)
        variable = self.variables.get(declaration.declaration)
        if isinstance(variable, Register) and not variable.in_memory:
            return variable
        is_automatic = declaration.kind == tree.VARIABLE and not clang.has_global_storage(declaration)
        if variable is None and is_automatic and (given := tree.read_tree(declaration)[0][0].initialiser):
            return self.value(given)  # A local constant, in the initialiser of a static variable.
        if declaration.kind != tree.ENUMERATOR:
            return self.read(self.place_of(node), node)
        type = self.type_of(node)
        if type.size > 8:
            return self.unmodelled("an enumerator of more than 64 bits", node)
        return Constant(type.wrap(clang.enumerator_value(declaration)), type)

    # Variably modified types

    def _measure(self, node: Node) -> Expression:
        """`sizeof`, `_Alignof` and `_Countof`. Only for a variable-length array is the operand evaluated."""
        if (constant := self.known(node)) is not None:
            return constant
        named = internals.measured_type(node.cursor)
        type = self.types.convert(named or clang.cursor_type(node.children[-1].cursor))
        if type not in self.types.variable_length:
            return self.unmodelled(f"this measure of `{type}`", node)
        if named is None:
            self.value(node.children[-1])
        else:
            self.evaluate_lengths(type, node.children)
        return self.size_of(type, node) if internals.is_sizeof(node.cursor) else self.length_of(type, node)

    # Conversions

    def _conversion(self, node: Node) -> Expression:
        type, operand = self.type_of(node), node.children[-1]
        if type.kind == VOID:
            self.effect(operand)
            return NO_VALUE
        if len(node.children) > 1:
            self.evaluate_lengths(type, node.children[:-1])
        return self.convert_from(self.value(operand), self.type_of(operand), type, node)

    def convert_from(self, value: Expression, source: Type, type: Type, node: Node) -> Expression:
        if source is type:
            return value
        self.linker.note_retyped(source)
        if type.kind == UNION:
            space = self.scratch(type, node)
            self.write(Place(source, space), value, node)
            return space
        if type.is_aggregate or source.is_aggregate:
            from heapwright.frontends.c import lanes

            return lanes.convert(self, value, source, type, node)
        producer = self.producer(value)
        if isinstance(producer, Allocate) and type.kind == POINTER and type.target is not NOTHING:
            producer.content = producer.content or type.target
            value.type = type
            return value
        is_input = isinstance(producer, Input) and producer.source and source.kind == type.kind == INTEGER
        if is_input and type.size == value.type.size > 1 and type not in self.types.widths:
            value.type = type  # Any number is still any number.
        value = self.convert(value, type, node)
        return self._enclosing(value, type, node) if type.kind == POINTER else value

    def _enclosing(self, value: Expression, type: Type, node: Node) -> Expression:
        """A pointer into an array member may be turned back into one to the struct around it."""
        is_whole = isinstance(value, (Constant, Global)) or (isinstance(value, Register) and value.in_memory)
        if is_whole or not self.linker.rules.inner_bounds or not contains_array(type.target or NOTHING):
            return value
        result = self.temporary(type)
        self.emit(Assign(result, Enclosing(value, type)), self.at(node))
        return result

    # Operators

    def _unary(self, node: Node) -> Expression:
        operator, operand, type = node.operator, node.children[0], self.type_of(node)
        if operator == "&":
            return self.pointer_to(self.place_of(operand))
        if operator in _STEPS:
            return self._update(node, operator[1], operator[0] == "x")
        if type.is_aggregate:
            from heapwright.frontends.c import lanes

            return lanes.unary(self, node)
        value = self.value(operand)
        if operator == "!":
            if value.type.kind != INTEGER:
                value = self._test(value, operand)
            return cast(binary("==", value, Constant(0, value.type), INT), type)
        if operator == "~":
            return self._agreed(node, self.arithmetic("^", value, Constant(type.wrap(-1), type), type, node))
        return value if operator == "+" else self._agreed(node, self.negated(value, type, node))

    def _agreed(self, node: Node, result: Expression, *operands: Expression) -> Expression:
        """The result of an operator, where compilers agree on it."""
        if self.types.has_wide_bit_fields:
            check_width(self, node, [*operands, result])
        return result

    def _assignment(self, node: Node) -> Expression:
        target, source = node.children
        evaluate = partial(self.held if target.has_effect else self.value, source)
        if source.core().kind == tree.CALL and target.bare().kind != tree.NAME:
            place, value = self.both(lambda: self.place_of(target), evaluate, node)
        else:
            value, place = self.both(evaluate, lambda: self.place_of(target), node)
        return self.write(place, value, node if place.is_register else target)

    def _update(self, node: Node, operator: str, gives_old: bool) -> Expression:
        """`++`, `--` and compound assignment. No call comes between the read and the write."""
        target, type = node.children[0], self.type_of(node.children[0])
        if node.kind == tree.UNARY:
            amount: Expression = Constant(1, INT)
            place = self.place_of(target)
            wide = (
                INT
                if type.kind == INTEGER and type.size < INT.size and type not in self.types.widths
                else type
            )
        else:
            amount, place = self._update_operands(node)
            wide = self.types.decayed(self.types.convert(internals.computation_type(node.cursor)))
        if type.is_aggregate or self.type_of(node.children[-1]).is_aggregate:
            from heapwright.frontends.c import lanes

            return lanes.update(self, node, operator, place, amount, gives_old)
        if wide.signed and operator in ("+", "-") and is_atomic(target.cursor):
            wide = integer_type(wide.size, False)  # C lets it wrap.
        start = self.begin_update()
        old = self.read(place, target)
        if gives_old and place.is_register:
            old = self.snapshot(old, self.at(node))
        if type.kind == POINTER:
            new = self.moved(old, type, amount, 1 if operator == "+" else -1, node)
        else:
            step = amount if operator in ("<<", ">>") else self.convert(amount, wide, node)
            new = self.arithmetic(operator, self.convert(old, wide, node), step, wide, node)
            new = self.convert(new, type, node)
        stored = self.write(place, new, node)
        self.end_update(start)
        return old if gives_old else stored

    def _update_operands(self, node: Node) -> tuple[Expression, Place]:
        """The old value is read in no order with the right side, so that must not modify it at all."""
        (target, source), known = node.children, len(self._written)
        amount, place = self.both(lambda: self.held(source), lambda: self.place_of(target), node)
        if place.is_register and place.base in self._written[known:]:
            self.doubt(modified_unsequenced(f"`{target.core().name}`"), self.at(node))
        return amount, place

    def _binary(self, node: Node) -> Expression:
        operator, (first, second) = node.operator, node.children
        if operator == "=":
            return self._assignment(node)
        if operator == ",":
            return self.value(self._past_comma(node))
        type, left_type = self.type_of(node), self.type_of(first)
        if operator in ("&&", "||") and not type.is_aggregate:
            return self._conditional(node)
        if type.is_aggregate or left_type.is_aggregate or self.type_of(second).is_aggregate:
            from heapwright.frontends.c import lanes

            return lanes.binary_operation(self, node)
        left, right = self.both(lambda: self.value(first), lambda: self.value(second), node)
        if operator in COMPARISONS:
            return self._agreed(
                node, cast(self.arithmetic(operator, left, right, INT, node), type), left, right
            )
        if type.kind == POINTER:
            pointer, count = (left, right) if left_type.kind == POINTER else (right, left)
            return self.moved(pointer, type, count, 1 if operator == "+" else -1, node)
        if left_type.kind == POINTER:
            return self.distance(left, right, left_type, node)
        return self._agreed(node, self.arithmetic(operator, left, right, type, node), left, right)

    def _conditional(self, node: Node) -> Expression:
        """`?:`, and `&&` or `||` as a number."""
        type, yes, no = self.type_of(node), Label(), Label()
        if node.kind != tree.CONDITIONAL:
            self.condition(node, yes, no)
            return self._join({yes: lambda: Constant(1, type), no: lambda: Constant(0, type)}, node)
        test, first, second = node.children
        if self.type_of(test) in self.types.vectors:
            return self.unmodelled("a vector as a condition", node)
        self.condition(test, yes, no)
        return self._join({yes: partial(self._arm, first), no: partial(self._arm, second)}, node)

    def _elvis(self, node: Node) -> Expression:
        """`a ?: b`. Its two middle children repeat the first."""
        first, yes, no = node.children[0], Label(), Label()
        tested = self.snapshot(self.value(first), self.at(node))
        self.branch(self._test(tested, first), yes, no, self.at(node))
        self.sequence_point()
        kept = partial(self.convert_from, tested, self.type_of(first), self.type_of(node), node)
        return self._join({yes: kept, no: partial(self._arm, node.children[-1])}, node)

    def _arm(self, node: Node) -> Expression:
        self.annotations_before(node)
        return self.value(node)

    def _join(self, arms: dict[Label, Callable[[], Expression]], node: Node) -> Expression:
        """The value of the arm whose label the run has come to."""
        type, done = self.type_of(node), Label()
        result = self.temporary(self.types.pointer_to(type) if type.is_aggregate else type)
        for label, arm in arms.items():
            self.place(label)
            value = arm()
            if type.kind != VOID:
                self.assign(result, value, self.at(node))
            self.jump(done)
        self.place(done)
        return NO_VALUE if type.kind == VOID else result


def label_address(node: Node) -> int:
    """`&&label` is a number that no other label of the file has: clang's code for its place."""
    code: int = clang.location(clang.referenced(node.children[0].cursor)).code
    return _LOWEST_LABEL + code % (1 << 31)
