"""Lowers expressions, strictly from left to right as Java evaluates them. Integers wrap."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Assign, Fail, Mark, Unmodelled
from heapwright.forms.expressions import COMPARISONS, Binary, Constant, Expression, Overflows
from heapwright.forms.types import BOOL, FLOAT, INT, INTEGER, Type
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.java.constants import SHIFTS
from heapwright.frontends.java.declarations import (
    BOOLEAN,
    INT_TYPE,
    NULL,
    UNKNOWN,
    JavaType,
    promoted,
)
from heapwright.frontends.java.identity import identity, same_class
from heapwright.frontends.java.joins import alone
from heapwright.frontends.java.kinds import NOT_MODELLED
from heapwright.frontends.java.nodes import bare, child, children, of_kind, operator_of, parts, text
from heapwright.frontends.java.printing import PrintLowering
from heapwright.frontends.java.values import NO_PLACE, Place, Value, compare

ONE = Value(Constant(1, INT), INT_TYPE)


class ExpressionLowering(PrintLowering):
    def switch_value(self, node: Node) -> Value:
        raise NotImplementedError

    def convertible(self, node: Node) -> Value:
        node = bare(node)
        kind = node.type
        known = self.constants.of(node, self.cls)
        if known is not None and not (known.overflows and self._must_fit()):
            return self.constant(known, node)
        if stream := self.standard_stream(node):
            return self.stream_object(stream, node)
        if kind in ("identifier", "field_access", "array_access"):
            return self.read(self._target(node, []), node)
        if kind == "null_literal":
            return Value(Constant(0, NULL.machine), NULL)
        if kind in ("this", "super"):
            this = self.own_object(self.cls, node)
            bases = self.types.supertypes(self.cls)
            return self.convert(this, bases[0], node) if kind == "super" and bases else this
        if kind == "instanceof_expression" or operator_of(node) in ("&&", "||", "!"):
            return self._materialise(node)
        lower = {
            "method_invocation": self.call,
            "object_creation_expression": self.create,
            "array_creation_expression": self._array,
            "assignment_expression": self._assignment,
            "update_expression": self.update,
            "binary_expression": self._binary,
            "unary_expression": self._unary,
            "ternary_expression": self._conditional,
            "cast_expression": self._cast,
            "switch_expression": self.switch_value,
        }.get(kind)
        return lower(node) if lower else self.unmodelled(NOT_MODELLED.get(kind, "this expression"), node)

    def _must_fit(self) -> bool:
        """Of the models, only `Math` computes for the user."""
        return self.linker.options.check_overflow and (not self.cls.unit.is_model or self.cls.name == "Math")

    def initial(self, node: Node, type: JavaType) -> Value:
        """The value of an initialiser, which may be a list in braces."""
        if node.type != "array_initializer":
            return self.convertible(node)
        if type.element is None:
            return self.unmodelled(f"braces around a `{type}`", node)
        array = self.new_array(type, Constant(len(parts(node)), INT), node)
        for index, part in enumerate(parts(node)):
            value = self.initial(part, type.element)
            self.write(self.element(array, Constant(index, INT), part, False), value, part, False)
        return array

    # Conditions

    def condition(self, node: Node, yes: Label, no: Label) -> None:
        node = bare(node)
        operator = operator_of(node)
        if operator == "!":
            self.condition(child(node, "operand"), no, yes)
        elif operator in ("&&", "||"):
            middle = Label()
            self.condition(child(node, "left"), *((middle, no) if operator == "&&" else (yes, middle)))
            self.place(middle)
            self.condition(child(node, "right"), yes, no)
        elif node.type == "instanceof_expression":
            self._instance_test(node, yes, no)
        else:
            self.branch(self.truth(self.value(node), node), yes, no, self.at(node))

    def _materialise(self, node: Node) -> Value:
        result, yes, no, done = self.temporary(BOOL), Label(), Label(), Label()
        self.condition(node, yes, no)
        for label, number in ((yes, 1), (no, 0)):
            self.place(label)
            self.emit(Assign(result, Constant(number, BOOL)), self.at(node))
            self.jump(done)
        self.place(done)
        return Value(result, BOOLEAN)

    def _instance_test(self, node: Node, yes: Label, no: Label) -> None:
        value, written = self.value(child(node, "left")), node.child_by_field_name("right")
        name = node.child_by_field_name("name")
        type = self._reified(written, name is not None) if written else UNKNOWN
        if not self._is_testable(value.type, type):
            self.unmodelled("this `instanceof`", node)
        if name is not None:
            self.emit(Assign(self.declare(text(name), type), value.expression), self.at(name))
        self.unless(compare("!=", value.expression, 0), no, node)
        if type.cls is None or self.types.is_subtype(value.type, type):
            self.jump(yes)
        else:
            self.test_class(value, type.cls, yes, no, node)

    def _reified(self, node: Node, binds: bool) -> JavaType:
        """A raw type in a test is harmless, unless a variable gets it."""
        before = self.types.has_raw_types
        type = self.types.resolve(node, self.cls)
        if not binds:
            self.types.has_raw_types = before
        return type

    def _is_testable(self, old: JavaType, new: JavaType) -> bool:
        is_known = all(type.cls and type.cls.node and not type.cls.is_enum for type in (old, new))
        return is_known or (old.is_reference and self.types.is_subtype(old, new))

    def _conditional(self, node: Node) -> Value:
        labels = Label(), Label()
        self.condition(child(node, "condition"), *labels)
        arms, is_plain = [], True
        for label, field in zip(labels, ("consequence", "alternative"), strict=True):
            self.place(label)
            names, written = self.scopes[-1].copy(), bare(child(node, field))
            value = self.convertible(written)
            self.scopes[-1] |= names  # A pattern in one arm does not hide one that holds in the other.
            is_plain &= self.is_plain_arm(value) and not (value.arms and written.type == node.type)
            arms.append((value, Label()))
            self.jump(arms[-1][1])
        return alone(self.join(arms, node)) if is_plain else self.join(arms, node)

    # Assignment

    def _target(self, node: Node, later: list[Node]) -> Place:
        node = bare(node)
        if node.type == "array_access":
            return self.element(*self._array_and_index(node, later), node)
        if node.type not in ("identifier", "field_access"):
            self.unmodelled("an assignment to what is no variable", node)
            return NO_PLACE
        place = self.place_of(node)
        if place.field is None or not place.owner:
            return place
        return place._replace(base=self.kept(Value(place.base, place.type), later).expression)

    def _array_and_index(self, node: Node, later: list[Node]) -> tuple[Value, Expression]:
        array = self.kept(self.value(child(node, "array")), [child(node, "index"), *later])
        index = self.convert(self.value(child(node, "index")), INT_TYPE, node)
        return array, self.kept(index, later).expression

    def _assignment(self, node: Node) -> Value:
        left, right, operator = bare(child(node, "left")), child(node, "right"), operator_of(node)[:-1]
        if left.type == "array_access" and not operator:
            array, index = self._array_and_index(left, [right])
            value = self.convertible(right)  # It is also converted before the index is checked.
            value = self.convert(value, array.type.element, node) if array.type.element else value
            return self.write(self.element(array, index, left), value, node)
        place = self._target(left, [right])
        if not operator:
            return self.write(place, self.convertible(right), node)
        return self._write_back(place, self._combine(operator, self.read(place, left), right, node), node)

    def _write_back(self, place: Place, value: Value, node: Node) -> Value:
        """A compound assignment casts its result, also on the way into a box."""
        narrow = self.convert(value, self.types.unboxed(place.type), node)
        return self.write(place._replace(initialises=None), narrow, node)

    def update(self, node: Node, is_used: bool = True) -> Value:
        operand = parts(node)[0]
        place = self._target(operand, [])
        old = self.read(place, operand)
        gives_old = is_used and node.children[0] == operand
        if gives_old and place.field is None:
            old = Value(self.snapshot(old.expression, self.at(node)), old.type)
        operator = "+" if any(part.type == "++" for part in node.children) else "-"
        new = self._write_back(place, self._operate(operator, old, ONE, node), node)
        return old if gives_old else new

    # Operators

    def _unary(self, node: Node) -> Value:
        value = self.unbox(self.value(child(node, "operand")), node)
        operator, number = {"+": ("+", 0), "-": ("-", 0), "~": ("^", -1)}[operator_of(node)]
        if isinstance(value.expression, Constant) and value.type.is_number and operator == "-":
            type = promoted(value.type)
            return Value(Constant(type.machine.wrap(-value.expression.value), type.machine), type)
        return self._operate(operator, Value(Constant(number, INT), INT_TYPE), value, node)

    def _binary(self, node: Node) -> Value:
        if (answer := same_class(self, node)) is not None:
            return answer
        return self._combine(
            operator_of(node), self._operand(child(node, "left"), node), child(node, "right"), node
        )

    def _operand(self, node: Node, around: Node) -> Value:
        """The text of a part of a concatenation would be lost, so it is not built."""
        known = self.constants.of(node, self.cls) if operator_of(around) in ("+", "+=") else None
        return self.string(node) if known and known.type.cls else self.value(node)

    def _combine(self, operator: str, left: Value, second: Node, node: Node) -> Value:
        """Whether `+` and `==` unbox their left operand depends on the right one, which runs later."""
        left = self.kept(left, [second])
        if operator not in ("==", "!=", "+"):
            left = self.unbox(left, node)
        left = self.deferred(left, node) if self.acts(second) else left
        right = self._operand(second, node)
        if left.arms and (
            not right.type.is_reference or (operator == "+" and right.type.cls is not self.types.string)
        ):
            left = self.convert(left, self.types.unboxed(left.type), node)
        return self._operate(operator, alone(left), right, node)

    def _operate(self, operator: str, left: Value, right: Value, node: Node) -> Value:
        if operator == "+" and self.types.string in (left.type.cls, right.type.cls):
            self.show([left, right], node)
            return self.string(node)
        if operator in ("==", "!=") and left.type.is_reference and right.type.is_reference:
            return identity(self, operator, left, right, node)
        left, right = self.unbox(left, node), self.unbox(right, node)
        if left.type is BOOLEAN and right.type is BOOLEAN and operator in ("==", "!=", "&", "|", "^"):
            return Value(binary(operator, left.expression, right.expression, BOOL), BOOLEAN)
        if not (left.type.is_number and right.type.is_number):
            return self.unmodelled(f"`{operator}` on `{left.type}` and `{right.type}`", node)
        is_shift = operator in SHIFTS
        type = promoted(left.type) if is_shift else promoted(left.type, right.type)
        if FLOAT in (left.type.machine.kind, right.type.machine.kind):
            return self.input(BOOLEAN if operator in COMPARISONS else type, "", node)
        first, second = cast(left.expression, type.machine), cast(right.expression, type.machine)
        if operator in COMPARISONS:
            return Value(compare(operator, first, second), BOOLEAN)
        if is_shift:
            return Value(_shift(operator, first, second), type)
        if operator in ("/", "%"):
            fault = Fail("arithmetic", "{} divides by zero")
            self.refuse(compare("==", second, 0), fault, "ArithmeticException", node)
        if self._must_fit() and operator in ("+", "-", "*", "/"):
            fault = Fail("arithmetic", f"{{}} overflows `{type}`")
            self.guard(Overflows(Binary(operator, first, second, type.machine)), fault, self.at(node))
        return Value(binary(operator, first, second, type.machine), type)

    def _cast(self, node: Node) -> Value:
        written = children(node, "type")
        type, value = self.types.resolve(written[0], self.cls), self.value(child(node, "value"))
        if len(written) > 1:
            return self.unmodelled("a cast to several types", node)
        if value.type.is_reference and not type.is_reference and self.types.unboxed(value.type) is value.type:
            box = self.types.boxed(type)
            if value.type.is_approximate and box.cls is not None:  # It may be a narrower box, which widens.
                reason = Unmodelled(f"a cast from an inferred type to `{type}` is not modelled")
                self.require_class(value, box.cls, reason, node)
                return self.unbox(Value(value.expression, box), node)
            return self.unbox(self._downcast(value, box, node), node)
        inner = type.element or type
        self.demands.pollutes |= bool(inner.variable or inner.arguments)
        self.demands.fakes_arrays |= bool(type.element and inner.variable) and not self.function.is_model
        if value.type.is_reference and type.is_reference and not self.types.is_subtype(value.type, type):
            return self._downcast(value, type, node)
        return Value(self.convert(value, type, node).expression, type)

    def _downcast(self, value: Value, type: JavaType, node: Node) -> Value:
        if type.cls is None or not self._is_testable(value.type, type):
            return self.unmodelled(f"a cast from `{value.type}` to `{type}`", node)
        self.require_class(value, type.cls, Fail("assertion", "{} throws `ClassCastException`"), node)
        return Value(value.expression, type)

    # Arrays

    def _array(self, node: Node) -> Value:
        sizes = [parts(part)[-1] for part in of_kind(node, "dimensions_expr")]
        type = self.types.resolve(
            child(node, "type"), self.cls, next(iter(of_kind(node, "dimensions")), None)
        )
        if not sizes:
            return self.initial(child(node, "value"), type)
        lengths = [self.convert(size, INT_TYPE, node).expression for size in self.operands(sizes)]
        for length in lengths:
            type = self.types.array_of(type)
            if len(lengths) > 1:
                self.refuse_negative(length, node)
        return self._filled(type, lengths, node)

    def _filled(self, type: JavaType, lengths: list[Expression], node: Node) -> Value:
        if type.element is None or not type.element.machine.size:
            return self.unmodelled(f"a `{type}`", node)
        array = self.new_array(type, lengths[0], node)
        if len(lengths) > 1:
            index, head, done = self.temporary(INT), Label(), Label()
            self.emit(Assign(index, Constant(0, INT)), self.at(node))
            self.place(head)
            self.emit(Mark(is_loop=True), self.at(node))
            self.unless(compare("<", index, lengths[0]), done, node)
            row = self._filled(type.element, lengths[1:], node)
            self.write(self.element(array, index, node, False), row, node, False)
            self.emit(Assign(index, binary("+", index, ONE.expression, INT)), self.at(node))
            self.jump(head)
            self.place(done)
        return array


def _shift(operator: str, value: Expression, count: Expression) -> Expression:
    """Only the low bits of the count matter."""
    type = value.type
    count = binary("&", count, Constant(8 * type.size - 1, type), type)
    if operator != ">>>":
        return binary(operator, value, count, type)
    unsigned = Type(INTEGER, f"unsigned {type}", type.size)
    return cast(binary(">>", cast(value, unsigned), count, unsigned), type)
