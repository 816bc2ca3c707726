"""Lowers C expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from heapwright.forms.commands import Allocate, Assign, Input
from heapwright.forms.expressions import COMPARISONS, Constant, Expression, Global, Register
from heapwright.forms.program import Function
from heapwright.forms.types import ARRAY, BOOL, FLOAT, INT, INTEGER, NOTHING, POINTER, VOID, Type
from heapwright.frontends.builder import Label, binary, cast, is_true, is_zero
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.linker import Definition, Linker, is_alias
from heapwright.frontends.c.places import NO_VALUE, Place, PlaceLowering
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import find_field
from heapwright.frontends.c.unit import Unit

A = TypeVar("A")
B = TypeVar("B")

_CONSTANTS = (tree.INTEGER_LITERAL, tree.CHARACTER_LITERAL, tree.BOOL_LITERAL, tree.SIZEOF)
PLACES = (tree.MEMBER, tree.SUBSCRIPT, tree.STRING_LITERAL, tree.COMPOUND_LITERAL)
STREAMS = ("stdin", "stdout", "stderr")


class ExpressionLowering(PlaceLowering):
    """Where C leaves the order of evaluation open, this is GCC's, so that reproducers agree."""

    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function, linker, unit, checks_overflow)
        self.variables: dict[int, Register | Global] = {}  #: by the identity of the declaration
        self.array_sizes: dict[Expression, Expression] = {}  #: of variable-length arrays

    def call(self, node: Node) -> Expression:
        raise NotImplementedError

    def next_argument(self, node: Node) -> Expression:
        raise NotImplementedError

    def stack_temporary(self, type: Type, node: Node) -> Register:
        raise NotImplementedError

    def both(self, first: Callable[[], A], second: Callable[[], B], node: Node) -> tuple[A, B]:
        """Two operands that C leaves unsequenced, in GCC's order."""
        results: list[Any] = self.unsequenced([first, second], self.at(node))
        return results[0], results[1]

    def assignment(self, node: Node) -> Expression:
        target, source = node.children
        if target.bare().kind == tree.NAME:
            value, place = self.value(source), self.place_of(target)
        elif source.core().kind == tree.CALL:
            place, value = self.both(lambda: self.place_of(target), lambda: self.value(source), node)
        else:
            value, place = self.both(lambda: self.value(source), lambda: self.place_of(target), node)
        return self.write(place, value, node if place.is_register else target)

    def function_address(self, node: Node) -> Expression:
        raise NotImplementedError

    def statement_expression(self, node: Node) -> Expression:
        raise NotImplementedError

    def compound_literal(self, node: Node) -> Place:
        raise NotImplementedError

    def value(self, node: Node) -> Expression:
        node = node.bare()
        kind = node.kind
        if kind == tree.UNEXPOSED:
            return self._unexposed(node)
        if kind == tree.NAME:
            return self._name(node)
        if kind in PLACES or (kind == tree.UNARY and node.operator == "*"):
            return self.read(self.place_of(node), node)
        if kind in _CONSTANTS:
            return self._constant(node)
        if kind == tree.BINARY:
            return self._binary(node)
        if kind == tree.CALL:
            return self.call(node)
        if kind == tree.CAST:
            return self._conversion(node)
        if kind == tree.UNARY:
            return self._unary(node)
        if kind == tree.COMPOUND_ASSIGNMENT:
            return self._update(node, node.operator, False)
        if kind == tree.CONDITIONAL:
            return self._conditional(node)
        if kind == tree.STATEMENT_EXPRESSION:
            return self.statement_expression(node)
        if kind == tree.FLOAT_LITERAL:
            return self.opaque(self.type_of(node), node)
        if kind == tree.NULLPTR:
            return Constant(0, self.type_of(node))
        return self._selection(node)

    def effect(self, node: Node) -> None:
        """Evaluates an expression whose value is not used."""
        node = node.bare()
        if node.operator in ("x++", "x--"):
            self._update(node, node.operator[1], False)
        elif node.operator == ",":
            self.effect(node.children[0])
            self.effect(node.children[1])
        elif node.kind != tree.SIZEOF or clang.integer(node.cursor) is None:
            self.value(node)

    def condition(self, node: Node, yes: Label, no: Label) -> None:
        node = node.bare()
        if node.operator == "!":
            self.condition(node.children[0], no, yes)
        elif node.operator in ("&&", "||"):
            second = Label()
            first_yes, first_no = (second, no) if node.operator == "&&" else (yes, second)
            self.condition(node.children[0], first_yes, first_no)
            self.place(second)
            self.condition(node.children[1], yes, no)
        else:
            value = self.value(node)
            self.branch(
                is_true(self.opaque(BOOL, node) if value.type.kind == FLOAT else value),
                yes,
                no,
                self.at(node),
            )

    def place_of(self, node: Node) -> Place:
        node = node.bare()
        if node.kind == tree.NAME:
            return self._variable(node)
        if node.kind == tree.MEMBER:
            return self._member(node)
        if node.kind == tree.SUBSCRIPT:
            return self._element(node)
        if node.kind == tree.UNARY and node.operator == "*":
            pointer = node.children[0]
            return Place(self.type_of(pointer).target or NOTHING, self.value(pointer))
        if node.kind == tree.STRING_LITERAL:
            text = self.string(node)
            literal = self.linker.literal(text or b"")
            return Place(literal.content, literal if text else self.unmodelled("a wide string", node))
        if node.kind == tree.COMPOUND_LITERAL:
            return self.compound_literal(node)
        type, value = self.types.of(node.cursor), self.value(node)
        return Place(type, value if type.is_aggregate else self.unmodelled("this kind of assignment", node))

    def string(self, node: Node) -> bytes | None:
        """The bytes of a literal with its terminator, unless it is wide."""
        spelling = node.name.removeprefix("u8")
        if not spelling.startswith('"'):
            return None
        return spelling[1:-1].encode().decode("unicode_escape").encode("latin-1") + b"\0"

    def _variable(self, node: Node) -> Place:
        declaration = clang.referenced(node.cursor)
        variable = self.variables.get(declaration.declaration)
        if variable is None:
            if declaration.kind == tree.FUNCTION_DECLARATION:
                return Place(self.types.of(declaration), self.function_address(node))
            variable = self.global_variable(node.name)
        if isinstance(variable, Global):
            return Place(variable.content, variable)
        if variable is not None:
            type = variable.type.target if variable.in_memory else variable.type
            return Place(type or NOTHING, variable, 0, not variable.in_memory)
        type = self.type_of(node)
        if node.name in STREAMS:
            return Place(type, Constant(1 + STREAMS.index(node.name), type), 0, True)
        return Place(
            type, self.unmodelled(f"`{node.name}`, which is an alias or is not defined exactly once,", node)
        )

    def global_variable(self, name: str) -> Global | None:
        found = self.linker.definitions(self.unit, name, name not in STREAMS, False)
        if len(found) != 1 or is_alias(found[0].cursor):
            return None
        return self.linker.variable(name, found[0])

    def static_local(self, node: Node) -> Global:
        variable = self.linker.variable(node.name, Definition(self.unit, node.cursor))
        self.linker.static_locals[node.identity] = variable
        return variable

    def _name(self, node: Node) -> Expression:
        declaration = clang.referenced(node.cursor)
        variable = self.variables.get(declaration.declaration)
        if isinstance(variable, Register) and not variable.in_memory:
            return variable
        if declaration.kind == tree.ENUMERATOR:
            type = self.type_of(node)
            return Constant(type.wrap(clang.enumerator_value(declaration)), type)
        return self.read(self._variable(node), node)

    def _member(self, node: Node) -> Place:
        base = node.children[0]
        type = self.type_of(base)
        place = (
            Place(type.target or NOTHING, self.value(base)) if type.kind == POINTER else self.place_of(base)
        )
        place.is_last &= type.kind == POINTER or base.bare().kind != tree.NAME
        path = find_field(place.type, node.name)
        if not path:
            return Place(self.type_of(node), self.unmodelled("this member access", node))
        for field in path:
            place = self.member(place, field)
        return place

    def _element(self, node: Node) -> Place:
        base, index = node.children
        if self.type_of(base).kind != POINTER:
            base, index = index, base
        type = self.type_of(base)
        if type.kind != POINTER or type.target is None:
            return Place(self.type_of(node), self.unmodelled("a vector", node))
        target = type.target
        whole, count = self.both(
            lambda: self.inner_array(base) or Place(target, self.value(base)), lambda: self.value(index), node
        )
        if isinstance(count, Constant) and whole.owner is not None:
            element = whole.part(type.target, count.value * type.target.size, f"[{count.value}]")
        else:
            element = Place(type.target, self.moved(self.address(whole), type, count, 1, node))
        element.indices = whole.indices
        element.is_last = is_zero(count) and ARRAY not in (
            type.target.kind,
            self.types.of(base.core().cursor).kind,
        )
        if not whole.is_last and type.target.size and whole.type.size:
            element.indices = [*whole.indices, (count, whole.type.size // type.target.size)]
        elif whole.type is not type.target and count.type.signed:
            element.indices = [*whole.indices, (count, self.types.difference.highest)]
        return element

    def inner_array(self, node: Node) -> Place | None:
        """The array that the node names, if that is a member or a row."""
        array = node.core()
        is_inner = array.kind in (tree.MEMBER, tree.SUBSCRIPT) and self.types.of(array.cursor).kind == ARRAY
        return self.place_of(array) if is_inner else None

    def _constant(self, node: Node) -> Expression:
        number = clang.integer(node.cursor)
        if number is not None:
            type = self.type_of(node)
            return Constant(type.wrap(number), type)
        if node.kind == tree.SIZEOF and node.children and node.children[-1].bare().kind == tree.NAME:
            operand = node.children[-1].bare()
            variable = self.variables.get(clang.referenced(operand.cursor).declaration)
            if variable is not None and variable in self.array_sizes:
                return self.array_sizes[variable]
        return self.unmodelled("this expression", node)

    def _unexposed(self, node: Node) -> Expression:
        """An implicit conversion, or one of the GNU forms that libclang does not name."""
        parts = node.children
        if clang.is_va_arg(node.cursor):
            return self.next_argument(node)
        if len(parts) == 1 and parts[0].is_expression:
            is_conversion = clang.extent(node.cursor).start == clang.extent(parts[0].cursor).start
            return self._conversion(node) if is_conversion else self._constant(node)  # Or `va_arg`.
        if len(parts) == 4 and parts[0].core().identity == parts[1].core().identity:
            return self._elvis(node)
        if len(parts) == 3 and all(part.is_expression for part in parts):
            chosen = clang.integer(parts[0].cursor)
            if chosen is not None and self.type_of(parts[0]).kind == INTEGER:
                return self.value(parts[1 if chosen else 2])  # `__builtin_choose_expr`
        return self._constant(node)

    def _elvis(self, node: Node) -> Expression:
        type = self.type_of(node)
        result = self.temporary(type)
        self.emit(Assign(result, self.convert(self.value(node.children[0]), type, node)), self.at(node))
        otherwise, done = Label(), Label()
        self.branch(is_true(result), done, otherwise, self.at(node))
        self.place(otherwise)
        self.assign(result, self.value(node.children[3]), self.at(node))
        self.place(done)
        return result

    def _selection(self, node: Node) -> Expression:
        """`_Generic`, when only one of its choices has the type of the whole."""
        if node.kind == tree.GENERIC_SELECTION:
            type = self.types.of(node.cursor)
            choices = [part for part in node.children if part.is_expression][1:]
            fitting = [part for part in choices if self.types.of(part.cursor) is type]
            if len(fitting) == 1:
                return self.value(fitting[0])
        return self._constant(node)

    def _conversion(self, node: Node) -> Expression:
        type, operand = self.type_of(node), node.children[-1]
        if type.kind == VOID:
            self.effect(operand)
            return NO_VALUE
        value = self.value(operand)
        if type.is_aggregate and not self.type_of(operand).is_aggregate:
            return self.unmodelled("a cast to a union", node)
        return self.converted(value, type, node)

    def converted(self, value: Expression, type: Type, node: Node) -> Expression:
        producer = self.producer(value)
        if isinstance(producer, Allocate) and type.kind == POINTER and type.target is not NOTHING:
            producer.content = producer.content or type.target
            value.type = type
        elif isinstance(producer, Input) and type.kind == INTEGER and type.size == value.type.size > 1:
            value.type = type  # Any number is still any number.
        return self.convert(value, type, node)

    def _unary(self, node: Node) -> Expression:
        operator, operand = node.operator, node.children[0]
        if operator == "&":
            return self.address(self.place_of(operand))
        if operator in ("x++", "x--", "++x", "--x"):
            return self._update(node, operator[1], operator[0] == "x")
        if operator not in ("+", "-", "~", "!"):
            return self.unmodelled("complex arithmetic", node)
        value, type = self.value(operand), self.type_of(node)
        if operator == "!":
            return cast(self.arithmetic("==", value, Constant(0, value.type), INT, node), type)
        if operator == "~":
            return self.arithmetic("^", value, Constant(type.wrap(-1), type), type, node)
        return value if operator == "+" else self.arithmetic("-", Constant(0, type), value, type, node)

    def _update(self, node: Node, operator: str, gives_old: bool) -> Expression:
        target = node.children[0]
        if node.kind == tree.UNARY:
            amount: Expression = Constant(1, INT)
            place = self.place_of(target)
        else:
            amount, place = self.both(
                lambda: self.value(node.children[1]), lambda: self.place_of(target), node
            )
        type = place.type
        old = self.read(place, node.children[0])
        if gives_old and place.is_register:
            old = self.snapshot(old, self.at(node))
        if type.kind == POINTER:
            new = self.moved(old, type, amount, 1 if operator == "+" else -1, node)
        else:
            # libclang has converted the right operand to the type of the computation.
            promoted = INT if type.kind == INTEGER and type.size < INT.size else type
            is_shift_or_step = operator in ("<<", ">>") or node.kind == tree.UNARY
            wide = promoted if is_shift_or_step else self.type_of(node.children[1])
            step = self.convert(amount, wide, node) if node.kind == tree.UNARY else amount
            new = self.convert(
                self.arithmetic(operator, self.convert(old, wide, node), step, wide, node), type, node
            )
        stored = self.write(place, new, node)
        return old if gives_old else stored

    def _binary(self, node: Node) -> Expression:
        operator = node.operator
        first, second = node.children
        if operator == "=":
            return self.assignment(node)
        if operator == ",":
            self.effect(first)
            return self.value(second)
        if operator in ("&&", "||"):
            return self._conditional(node)
        left, right = self.both(lambda: self.value(first), lambda: self.value(second), node)
        type = self.type_of(node)
        if operator in COMPARISONS:
            return cast(self.arithmetic(operator, left, right, INT, node), type)
        if type.kind == POINTER:
            pointer, count = (left, right) if self.type_of(first).kind == POINTER else (right, left)
            return self.moved(pointer, type, count, 1 if operator == "+" else -1, node)
        element = self.type_of(first).target
        if element is not None:
            distance = binary("-", left, right, type)
            return binary("/", distance, Constant(element.size, type), type) if element.size > 1 else distance
        return self.arithmetic(operator, left, right, type, node)

    def _conditional(self, node: Node) -> Expression:
        """`?:`, and `&&` or `||` as a number."""
        type = self.type_of(node)
        result = self.temporary(self.types.pointer_to(type) if type.is_aggregate else type)
        yes, no, done = Label(), Label(), Label()
        is_ternary = node.kind == tree.CONDITIONAL
        self.condition(node.children[0] if is_ternary else node, yes, no)
        for label, index in ((yes, 1), (no, 2)):
            self.place(label)
            value = self.value(node.children[index]) if is_ternary else Constant(2 - index, type)
            if type.kind != VOID:
                self.assign(result, value, self.at(node))
            self.jump(done)
        self.place(done)
        return NO_VALUE if type.kind == VOID else result
