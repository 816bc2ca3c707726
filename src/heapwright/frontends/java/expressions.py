"""Lowers expressions, strictly from left to right as Java evaluates them. Integers wrap."""

from __future__ import annotations

import re

from tree_sitter import Node

from heapwright.forms.commands import Assign, Fail, Mark
from heapwright.forms.expressions import COMPARISONS, Binary, Constant, Expression, Overflows
from heapwright.forms.types import BOOL, FLOAT, INT, INTEGER, Type
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.java.declarations import (
    BOOLEAN,
    DOUBLE,
    INT_TYPE,
    LONG,
    NULL,
    PRIMITIVES,
    UNKNOWN,
    JavaType,
)
from heapwright.frontends.java.printing import PrintLowering
from heapwright.frontends.java.unit import bare, child, children, of_kind, parts, text
from heapwright.frontends.java.values import NO_PLACE, Place, Value, compare
from heapwright.result import Rejected

_BASES = {
    "decimal_integer_literal": 10,
    "hex_integer_literal": 16,
    "octal_integer_literal": 8,
    "binary_integer_literal": 2,
}
_ESCAPES = dict(zip("btnfrs'\"\\", "\b\t\n\f\r '\"\\", strict=True))
_NAMES = {
    "method_reference": "a method reference",
    "class_literal": "reflection",
}
_LONGEST_TEXT = 64
ONE = Value(Constant(1, INT), INT_TYPE)


def _operator(node: Node) -> str:
    operator = node.child_by_field_name("operator")
    return operator.type if operator else ""


class ExpressionLowering(PrintLowering):
    def switch_value(self, node: Node) -> Value:
        raise NotImplementedError

    def value(self, node: Node) -> Value:
        node = bare(node)
        kind = node.type
        if kind in ("identifier", "field_access", "array_access"):
            return self.read(self._target(node, []), node)
        if kind.endswith("_literal") or kind in ("true", "false"):
            return self._literal(node)
        if kind in ("this", "super"):
            this = self.own_object(self.cls, node)
            bases = self.types.supertypes(self.cls)
            return self.convert(this, bases[0], node) if kind == "super" and bases else this
        if kind == "instanceof_expression" or _operator(node) in ("&&", "||", "!"):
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
        return lower(node) if lower else self.unmodelled(_NAMES.get(kind, "this expression"), node)

    def initial(self, node: Node, type: JavaType) -> Value:
        """The value of an initialiser, which may be a list in braces."""
        if node.type != "array_initializer":
            return self.value(node)
        if type.element is None:
            return self.unmodelled(f"braces around a `{type}`", node)
        array = self.new_array(type, Constant(len(parts(node)), INT), node)
        for index, part in enumerate(parts(node)):
            value = self.initial(part, type.element)
            self.write(self.element(array, Constant(index, INT), part, False), value, part, False)
        return array

    def _literal(self, node: Node) -> Value:
        kind, spelt = node.type, text(node)
        if kind in _BASES:
            type = LONG if spelt[-1] in "lL" else INT_TYPE
            digits = spelt.rstrip("lL").replace("_", "")
            if len(digits) > 80 or (number := int(digits, _BASES[kind])) >> 8 * type.machine.size:
                raise Rejected(self.at(node), f"this number is too large for `{type}`")
            return Value(Constant(type.machine.wrap(number), type.machine), type)
        if kind in ("true", "false"):
            return Value(Constant(int(kind == "true"), BOOL), BOOLEAN)
        if kind == "null_literal":
            return Value(Constant(0, NULL.machine), NULL)
        if kind == "character_literal" and (code := _character(spelt[1:-1])) is not None:
            return Value(Constant(code, PRIMITIVES["char"].machine), PRIMITIVES["char"])
        if kind.endswith("floating_point_literal"):
            return self.input(PRIMITIVES["float"] if spelt[-1] in "fF" else DOUBLE, "", node)
        if kind == "string_literal":
            return self.string(node, _characters(node))
        return self.unmodelled(_NAMES.get(kind, "this literal"), node)

    # Conditions

    def condition(self, node: Node, yes: Label, no: Label) -> None:
        node = bare(node)
        operator = _operator(node)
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
        type = self._reified(written) if written else UNKNOWN
        name = node.child_by_field_name("name")
        # Where a pattern's variable is in scope is not worked out, so it must hide no field.
        if not self._is_testable(value.type, type) or (name and self.holder_of(text(name))):
            self.unmodelled("this `instanceof`", node)
        if name is not None:
            self.emit(Assign(self.declare(text(name), type), value.expression), self.at(name))
        self.unless(compare("!=", value.expression, 0), no, node)
        if type.cls is None or self.types.is_subtype(value.type, type):
            self.jump(yes)
        else:
            self.test_class(value, type.cls, yes, no, node)

    def _reified(self, node: Node) -> JavaType:
        """A raw type in a test is harmless."""
        before = self.types.has_raw_types
        type = self.types.resolve(node, self.cls)
        self.types.has_raw_types = before
        return type

    def _is_testable(self, old: JavaType, new: JavaType) -> bool:
        is_known = all(type.cls and type.cls.node and not type.cls.is_enum for type in (old, new))
        return is_known or (old.is_reference and self.types.is_subtype(old, new))

    def _conditional(self, node: Node) -> Value:
        labels = Label(), Label()
        self.condition(child(node, "condition"), *labels)
        arms = []
        for label, field in zip(labels, ("consequence", "alternative"), strict=True):
            self.place(label)
            arms.append((self.value(child(node, field)), Label()))
            self.jump(arms[-1][1])
        return self.join(arms, node)

    def join(self, arms: list[tuple[Value, Label]], node: Node) -> Value:
        """One value from several, each of which has just been computed where its label is."""
        type = self._common([value for value, _ in arms if value.type is not UNKNOWN])
        result, done = self.temporary(type.machine), Label()
        for value, label in arms:
            self.place(label)
            self.emit(Assign(result, self.convert(value, type, node).expression), self.at(node))
            self.jump(done)
        self.place(done)
        return Value(result, type)

    def _common(self, values: list[Value]) -> JavaType:
        types = [value.type for value in values]
        if len({type.erasure for type in types}) < 2:
            return types[0] if types else UNKNOWN
        plain = [self.types.unboxed(type) for type in types]
        if all(type is BOOLEAN for type in plain):
            return BOOLEAN
        if all(type.is_number for type in plain):
            fitting = (
                t for t in plain if t.machine.size < INT.size and all(self._fits(v, t) for v in values)
            )
            return next(fitting, None) or _promoted(*plain)
        boxed = [self.types.boxed(type) for type in types if type is not NULL]
        above = [*boxed, *(cls.type for cls in (self.types.ancestors(boxed[0].cls) if boxed[0].cls else ()))]
        fit = (
            t
            for t in above
            if t.cls is not self.types.object and all(self.types.is_subtype(b, t) for b in boxed)
        )
        return next(fit, self.types.vague)

    def _fits(self, value: Value, type: JavaType) -> bool:
        if value.type is INT_TYPE and isinstance(value.expression, Constant):
            return type.machine.wrap(value.expression.value) == value.expression.value
        return self.types.is_subtype(self.types.unboxed(value.type), type)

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
        left, right, operator = bare(child(node, "left")), child(node, "right"), _operator(node)[:-1]
        if left.type == "array_access" and not operator:
            array, index = self._array_and_index(left, [right])
            value = self.value(right)  # Before the index is checked.
            return self.write(self.element(array, index, left), value, node)
        owner = self._static_owner(left)
        if owner is not None and not operator:
            value = self.value(right)  # Before the class is initialised.
            return self.write(self._target(left, []), value, node)
        place = self._target(left, [right])
        if not operator:
            return self.write(place, self.value(right), node)
        old = self.kept(self.read(place, left), [right])
        return self.write(place, self._operate(operator, old, self.value(right), node), node)

    def _static_owner(self, node: Node) -> object:
        if node.type == "field_access":
            return self.class_of(child(node, "object"))
        return None if self.local(text(node)) else self.holder_of(text(node))

    def update(self, node: Node, is_used: bool = True) -> Value:
        operand = parts(node)[0]
        place = self._target(operand, [])
        old = self.read(place, operand)
        gives_old = is_used and node.children[0] == operand
        if gives_old and place.field is None:
            old = Value(self.snapshot(old.expression, self.at(node)), old.type)
        operator = "+" if any(part.type == "++" for part in node.children) else "-"
        new = self.write(place, self._operate(operator, old, ONE, node), node)
        return old if gives_old else new

    # Operators

    def _unary(self, node: Node) -> Value:
        value = self.unbox(self.value(child(node, "operand")), node)
        operator, number = {"+": ("+", 0), "-": ("-", 0), "~": ("^", -1)}[_operator(node)]
        if isinstance(value.expression, Constant) and value.type.is_number and operator == "-":
            type = _promoted(value.type)
            return Value(Constant(type.machine.wrap(-value.expression.value), type.machine), type)
        return self._operate(operator, Value(Constant(number, INT), INT_TYPE), value, node)

    def _binary(self, node: Node) -> Value:
        operator, second = _operator(node), child(node, "right")
        left = self.kept(self.value(child(node, "left")), [second])
        if operator not in ("==", "!=", "+"):
            left = self.unbox(left, node)
        return self._operate(operator, left, self.value(second), node)

    def _operate(self, operator: str, left: Value, right: Value, node: Node) -> Value:
        if operator == "+" and self.types.string in (left.type.cls, right.type.cls):
            self.show([left, right], node)
            return self.string(node)
        if operator in ("==", "!=") and left.type.is_reference and right.type.is_reference:
            return self._identity(operator, left, right, node)
        left, right = self.unbox(left, node), self.unbox(right, node)
        if left.type is BOOLEAN and right.type is BOOLEAN and operator in ("==", "!=", "&", "|", "^"):
            return Value(binary(operator, left.expression, right.expression, BOOL), BOOLEAN)
        if not (left.type.is_number and right.type.is_number):
            return self.unmodelled(f"`{operator}` on `{left.type}` and `{right.type}`", node)
        is_shift = operator in ("<<", ">>", ">>>")
        type = _promoted(left.type) if is_shift else _promoted(left.type, right.type)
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
        must_fit = self.linker.options.check_overflow and self.cls is not self.types.string
        if must_fit and operator in ("+", "-", "*", "/"):
            fault = Fail("arithmetic", f"{{}} overflows `{type}`")
            self.guard(Overflows(Binary(operator, first, second, type.machine)), fault, self.at(node))
        return Value(binary(operator, first, second, type.machine), type)

    def _identity(self, operator: str, left: Value, right: Value, node: Node) -> Value:
        """The run-time system shares some equal strings and boxes, and the model does not."""
        if left.type is NULL or right.type is NULL:
            return Value(compare(operator, (right if left.type is NULL else left).expression, 0), BOOLEAN)
        classes = [side.type.cls for side in (left, right)]
        if left.type.machine.kind != right.type.machine.kind:
            return self.unmodelled(f"`{operator}` on `{left.type}` and `{right.type}`", node)
        if (
            all(cls and (cls.unit.is_model or cls.node is None) for cls in classes)
            and not self.function.is_model
        ):
            is_certain = any(cls and self.is_value_class(cls) for cls in classes)
            self.demands.compares_objects |= not is_certain
            if is_certain or (self.demands.tags and self.demands.makes_values):
                self._refuse_shared(left, right, is_certain, node)
        return Value(compare(operator, left.expression, right.expression), BOOLEAN)

    def _refuse_shared(self, left: Value, right: Value, is_certain: bool, node: Node) -> None:
        fine, shared = Label(), Label()
        for one, other in ((left.expression, right.expression), (left.expression, 0), (right.expression, 0)):
            self.unless(compare("!=", one, other if isinstance(other, Expression) else 0), fine, node)
        if not is_certain:
            tag = self.tag_of(left, node)
            for cls in filter(self.is_value_class, self.linker.classes):
                self.unless(compare("!=", tag, self.linker.tag(cls)), shared, node)
            self.jump(fine)
        self.place(shared)
        self.unmodelled("the identity of a string or of a boxed number", node)
        self.place(fine)

    def _cast(self, node: Node) -> Value:
        written = children(node, "type")
        type, value = self.types.resolve(written[0], self.cls), self.value(child(node, "value"))
        if len(written) > 1:
            return self.unmodelled("a cast to several types", node)
        if value.type.is_reference and not type.is_reference and self.types.unboxed(value.type) is value.type:
            return self.unbox(self._downcast(value, self.types.boxed(type), node), node)
        inner = type.element or type
        self.demands.pollutes |= bool(inner.variable or inner.arguments)
        if value.type.is_reference and type.is_reference and not self.types.is_subtype(value.type, type):
            return self._downcast(value, type, node)
        return self.convert(value, type, node)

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


def _promoted(*types: JavaType) -> JavaType:
    return next((wide for wide in (DOUBLE, PRIMITIVES["float"], LONG) if wide in types), INT_TYPE)


def _shift(operator: str, value: Expression, count: Expression) -> Expression:
    """Only the low bits of the count matter."""
    type = value.type
    count = binary("&", count, Constant(8 * type.size - 1, type), type)
    if operator != ">>>":
        return binary(operator, value, count, type)
    unsigned = Type(INTEGER, f"unsigned {type}", type.size)
    return cast(binary(">>", cast(value, unsigned), count, unsigned), type)


def _characters(literal: Node) -> list[int] | None:
    """None for a long one, a text block, and a part of a concatenation, whose text is lost anyway."""
    spelt = text(literal)
    is_joined = literal.parent is not None and _operator(literal.parent) == "+"
    if is_joined or len(spelt) > _LONGEST_TEXT or spelt.startswith('"""') or "?" in spelt or "\\u" in spelt:
        return None  # `?` is also what stands for a byte that is not UTF-8.
    codes = [_character(piece) for piece in re.findall(r"\\[0-3]?[0-7]{1,2}|\\?.", spelt[1:-1])]
    return None if None in codes else [code or 0 for code in codes]


def _character(spelt: str) -> int | None:
    if found := re.fullmatch(r"\\(?:u+([0-9a-fA-F]{4})|([0-7]{1,3}))", spelt):
        return int(found[1], 16) if found[1] else int(found[2], 8)
    letter = _ESCAPES.get(spelt[1:], "") if spelt.startswith("\\") else spelt
    return ord(letter) if len(letter) == 1 and ord(letter) < 1 << 16 else None
