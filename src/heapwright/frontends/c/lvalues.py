"""Lowers the expressions that designate an object."""

from __future__ import annotations

from collections.abc import Container

from heapwright.forms.expressions import Constant, Expression, Global, Register
from heapwright.forms.types import ARRAY, INT, NOTHING, POINTER, Type
from heapwright.frontends.builder import binary, cast, is_true, is_zero
from heapwright.frontends.c import clang, internals, tree
from heapwright.frontends.c.arithmetic import ArithmeticLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import find_field

_PLACES = (tree.MEMBER, tree.SUBSCRIPT, tree.STRING_LITERAL, tree.COMPOUND_LITERAL)
_VECTOR_ALIGNMENT = 16
_PARTS = ("__real__", "__imag__")


def is_place(node: Node) -> bool:
    """For a node without parentheses. A name may be one too."""
    return node.kind in _PLACES or (node.kind == tree.UNARY and node.operator in ("*", *_PARTS))


class LvalueLowering(ArithmeticLowering):
    variables: dict[int, Register | Global]  #: by the identity of the declaration
    function_names: Container[Node] = ()  #: the literals that stand for `__func__` and its kin

    def value(self, node: Node) -> Expression:
        raise NotImplementedError

    def function_address(self, node: Node) -> Expression:
        raise NotImplementedError

    def global_place(self, node: Node) -> Place:
        raise NotImplementedError

    def compound_literal(self, node: Node) -> Place:
        raise NotImplementedError

    def place_of(self, node: Node) -> Place:
        """A struct that is no lvalue has a place too."""
        node = node.bare()
        if node.kind == tree.NAME:
            return self._variable(node)
        if node.kind == tree.MEMBER:
            return self._aligned(self._member(node), node)
        if node.kind == tree.SUBSCRIPT:
            return self._aligned(self._subscript(node), node)
        if node.kind == tree.UNARY and node.operator == "*":
            return self._aligned(self._pointee(node.children[0]), node)
        if node.kind == tree.STRING_LITERAL:
            text, width = internals.string_bytes(node.cursor)
            literal = self.linker.literal(self.unit, text + bytes(width), node in self.function_names)
            return Place(literal.content, literal)
        if node.kind == tree.COMPOUND_LITERAL:
            return self.compound_literal(node)
        if node.operator in _PARTS:
            return self._part(node)
        type, value = self.types.of(node.cursor), self.value(node)
        return Place(type, value if type.is_aggregate else self.unmodelled("this kind of assignment", node))

    def string(self, node: Node) -> bytes | None:
        """The bytes of a literal with its terminator. None for a wide one, and for anything else."""
        if node.kind != tree.STRING_LITERAL:
            return None
        text, width = internals.string_bytes(node.cursor)
        return text + b"\0" if width == 1 else None

    def _aligned(self, place: Place, node: Node) -> Place:
        """Compilers move a whole vector with instructions that trap at any other address."""
        if (
            place.type in self.types.vectors
            and clang.align_of(clang.cursor_type(node.cursor)) >= _VECTOR_ALIGNMENT
        ):
            size = self.types.size
            rest = binary("&", cast(self.address(place), size), self.size(_VECTOR_ALIGNMENT - 1), size)
            self.when(is_true(rest), lambda: self.unmodelled("a vector that may be misaligned", node), node)
        return place

    def _variable(self, node: Node) -> Place:
        declaration = clang.referenced(node.cursor)
        variable = self.variables.get(declaration.declaration)
        if variable is None:
            if declaration.kind == tree.FUNCTION_DECLARATION:
                return Place(self.types.of(declaration), self.function_address(node))
            return self.global_place(node)
        if isinstance(variable, Register) and not variable.in_memory:
            return Place(variable.type, variable, 0, True)
        return Place(variable.type.target or NOTHING, variable)

    def _member(self, node: Node) -> Place:
        base = node.children[0]
        # libclang shows some of the steps through unnamed members. The last name tells them all.
        while base.kind == tree.MEMBER and base.children and _is_unnamed(base):
            base = base.children[0]
        type = self.type_of(base)
        if type.kind == POINTER:
            place = self._pointee(base)
        else:
            place = self.place_of(base)
            place.type = type  # As this file declares it.
        path = find_field(place.type, node.name)
        if not path:
            return Place(self.type_of(node), self.unmodelled("this member access", node))
        for field in path:
            place = self.member(place, field)
        return place

    def _part(self, node: Node) -> Place:
        """`__real__` and `__imag__`."""
        operand, is_real = node.children[0], node.operator == _PARTS[0]
        type = self.type_of(operand)
        if type in self.types.complex:
            return self.member(self.place_of(operand), type.fields[0 if is_real else 1])
        if type.is_aggregate:
            return Place(self.type_of(node), self.unmodelled(f"the type `{type}`", node))
        if is_real and (is_place(operand.bare()) or operand.bare().kind == tree.NAME):
            return self.place_of(operand)
        value = self.value(operand)
        return Place(type, value if is_real else Constant(0, type), 0, True)

    def _pointee(self, pointer: Node) -> Place:
        type = self.type_of(pointer)
        array = self.inner_array(pointer)
        if array is not None:
            return self._element(array, type, Constant(0, INT), pointer)
        place = Place(type.target or NOTHING, self.value(pointer))
        place.is_last = place.type.kind != ARRAY
        return place

    def _subscript(self, node: Node) -> Place:
        base, index = node.children
        if self.type_of(index).kind == POINTER:
            base, index = index, base
        type = self.type_of(base)
        if type in self.types.vectors:
            vector, count = self.both(lambda: self.place_of(base), lambda: self.value(index), node)
            lane = self._indexed(vector, self.types.pointer_to(type.fields[0].type), count, node)
            lane.indices = [*vector.indices, (count, self.size(len(type.fields)))]
            return lane
        if type.kind != POINTER:
            return Place(self.type_of(node), self.unmodelled(f"the type `{type}`", node))
        start, count = self.both(
            lambda: self.inner_array(base) or self.value(base), lambda: self.value(index), node
        )
        if isinstance(start, Place):
            return self._element(start, type, count, node)
        element = self._indexed(Place(NOTHING, start), type, count, node)
        is_in_array = ARRAY in (element.type.kind, self.types.of(base.core().cursor).kind)
        element.is_last = is_zero(count) and not is_in_array
        return element

    def _element(self, array: Place, pointer: Type, count: Expression, node: Node) -> Place:
        """Of a member or a row. One that runs on, or has no length, is only bounded from below."""
        element = self._indexed(array, pointer, count, node)
        if array.type in self.types.variable_length or (array.type.size and not array.is_last):
            element.indices = [*array.indices, (count, self.length_of(array.type, node))]
            return element
        if count.type.signed or count.type.size >= self.types.pointer_size:
            element.indices = [*array.indices, (count, self.size(self.types.difference.highest))]
        if array.type.size > element.type.size and element.bounded is not None:
            element.overruns = (*array.overruns, (count, self.length_of(array.type, node)))
        return element

    def _indexed(self, whole: Place, pointer: Type, count: Expression, node: Node) -> Place:
        type = pointer.target or NOTHING
        if isinstance(count, Constant) and whole.owner is not None and type.size:
            return whole.part(type, self.types.difference.wrap(count.value * type.size), f"[{count.value}]")
        element = Place(type, self.moved(self.address(whole), pointer, count, 1, node))
        element.indices, element.overruns = whole.indices, whole.overruns
        if whole.bounded is not None:
            element.bounded = (self.moved(self.pointer_to(whole), pointer, count, 1, node), 0)
        return element

    def inner_array(self, node: Node) -> Place | None:
        """The array that the node names, if that is a member or a row."""
        array = node.core()
        is_inner = array.kind in (tree.MEMBER, tree.SUBSCRIPT) or (array.kind, array.operator) == (
            tree.UNARY,
            "*",
        )
        return self.place_of(array) if is_inner and self.types.of(array.cursor).kind == ARRAY else None


def _is_unnamed(member: Node) -> bool:
    name = member.name
    return not name or " " in name or "(" in name
