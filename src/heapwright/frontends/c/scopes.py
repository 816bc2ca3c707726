"""A function's variables and their lifetimes. Every jump leaves and enters scopes by the same rule."""

from __future__ import annotations

from heapwright.forms.commands import Bulk, Call, Release, Store, Unmodelled
from heapwright.forms.expressions import Expression, Register
from heapwright.forms.program import Function
from heapwright.forms.types import INT, NOTHING, Type
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.c import attributes, clang, initialisers, tree
from heapwright.frontends.c.calls import CallLowering
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.printed import attributes_on
from heapwright.frontends.c.symbols import is_constant
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.unit import Unit
from heapwright.records import NamedTuple
from heapwright.result import Position


class Scope:
    def __init__(self) -> None:
        self.registers: list[Register] = []
        #: Allocated whenever the scope is entered, each with its alignment.
        self.blocks: list[tuple[Register, int, Position]] = []


class Point(NamedTuple):
    """A label, with the scopes and the `cleanup` calls that are in force there."""

    label: Label
    scopes: list[Scope]
    cleanups: list[tuple[Expression, Register]]
    arrays: tuple[Register, ...] = ()  #: of variable length, which live from their declarations on


class ScopeLowering(CallLowering):
    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function, linker, unit, checks_overflow)
        self.scopes = [Scope()]
        self.in_memory: set[int] = set()  #: declarations whose address is taken
        self.has_compound_literals = False
        self._cleanups: list[tuple[Expression, Register]] = []
        self._arrays: tuple[Register, ...] = ()
        self._points: dict[int, Point] = {}  #: by the identity of the statement that is jumped to
        self._jumps: list[tuple[Point, int, Position]] = []

    # Objects

    def declare(self, node: Node, type: Type, scope: Scope) -> Register:
        """A variable, or the object of a compound literal."""
        is_literal = node.kind == tree.COMPOUND_LITERAL
        in_memory = is_literal or type.is_aggregate or node.identity in self.in_memory
        name = "" if is_literal else node.name or "_"
        register = self.function.register(name, self.types.pointer_to(type) if in_memory else type, in_memory)
        register.is_constant = in_memory and node.kind != tree.PARAMETER and is_constant(node.cursor)
        self.variables[node.identity] = register
        scope.registers.append(register)
        if in_memory and type not in self.types.variable_length:
            position = self.at(node) if is_literal else self.unit.name_position(node.cursor)
            scope.blocks.append((register, self._alignment(node), position))
        return register

    def _alignment(self, node: Node) -> int:
        written = attributes_on(node.cursor) if node.kind == tree.VARIABLE else []
        return attributes.alignment(self.unit, node.cursor, written)

    def stack_temporary(self, type: Type, node: Node) -> Register:
        register = self.function.register("", self.types.pointer_to(type), True)
        self.scopes[-1].registers.append(register)
        self.allocate_local(register, self.size(type.size), 0, self.at(node))
        return register

    def compound_literal(self, node: Node) -> Place:
        """It is one object in each run of its block, however often it is evaluated."""
        type = self.types.of(node.cursor)
        self.evaluate_lengths(type, node.children[:-1])
        is_static = self.function is self.linker.program.initialiser
        if type in self.types.variable_length:
            return Place(type, self.unmodelled("a compound literal of variable length", node))
        space = self.variables.get(node.identity)
        if is_static:
            space = self.linker.anonymous(type)
            space.is_constant = is_constant(node.cursor)
        place = Place(type, space or self.stack_temporary(type, node))
        self.initialise(place, node.children[-1], is_static)
        return place

    def initialise(self, place: Place, node: Node, is_zero: bool = False, whole: Node | None = None) -> None:
        """`is_zero` tells that the place is known to hold zeros. Traces show `whole`, the declaration."""
        start = len(self._code)
        initialisers.initialise(self, place, node, is_zero, whole or node)
        if isinstance(place.base, Register) and place.base.is_constant:
            for command in self._code[start:]:
                command.initialises |= isinstance(command, Store | Bulk)

    def define(self, node: Node) -> None:
        """Where control reaches the declaration of a variable."""
        type, value = self.types.of(node.cursor), node.initialiser
        self.evaluate_lengths(type, [part for part in node.children if part is not value])
        if clang.has_global_storage(node.cursor):
            if not clang.has_external_storage(node.cursor):
                self.variables[node.identity] = self.linker.static_local(self.unit, node.cursor)
            return
        register = self.variables[node.identity]
        assert isinstance(register, Register)
        if type in self.types.variable_length:
            self._check_lengths(type, node)
            self.allocate_local(register, self.size_of(type, node), self._alignment(node), self.at(node))
            self._arrays += (register,)
        if value is not None:
            self.initialise(Place(type, register, 0, not register.in_memory), value, whole=node)
        if register.in_memory and (cleanup := self.cleanup_function(node)):
            self._cleanups = [*self._cleanups, (cleanup, register)]

    def _check_lengths(self, type: Type, node: Node) -> None:
        """From the innermost array outwards, so that no product wraps."""
        if type not in self.types.variable_length:
            return
        element, length = type.target or NOTHING, self.length_of(type, node)
        self._check_lengths(element, node)
        self.check_stack(length, self.size_of(element, node), self.at(node))
        if not self.linker.rules.stack:
            is_negative = binary(">", length, self.size(self.types.difference.highest), INT)
            self.undefined_if(is_negative, "stack-overflow", "an array has a negative length", node)

    # Scopes

    def allocate_blocks(self, scope: Scope) -> None:
        for register, alignment, position in scope.blocks:
            self.allocate_local(
                register, self.size((register.type.target or NOTHING).size), alignment, position
            )

    def open(self, parts: list[Node]) -> Point:
        """Enters the scope that holds these statements and expressions. `close` takes the result."""
        outside, scope = self.point(), Scope()
        for part in parts:
            while part.kind in (tree.LABEL, tree.CASE, tree.DEFAULT, tree.ATTRIBUTED) and part.children:
                part = part.children[-1]
            for inner in part.children if part.kind == tree.DECLARATIONS else ():
                if inner.kind == tree.VARIABLE and not clang.has_global_storage(inner.cursor):
                    self.declare(inner, self.types.of(inner.cursor), scope)
            if self.has_compound_literals:
                self._declare_literals(part, scope)
        self.scopes = [*self.scopes, scope]
        self.allocate_blocks(scope)
        return outside

    def _declare_literals(self, node: Node, scope: Scope) -> None:
        if node.kind == tree.COMPOUND_LITERAL and node.identity not in self.variables:
            self.declare(node, self.types.of(node.cursor), scope)
        is_evaluated = node.is_expression and node.kind != tree.SIZEOF
        if is_evaluated or node.kind in (tree.DECLARATIONS, tree.VARIABLE, tree.RETURN):
            for part in node.children:
                self._declare_literals(part, scope)

    def close(self, outside: Point, node: Node) -> None:
        if self.scopes[-1].registers:
            self.travel(self.point(), outside, self.unit.end_position(node.cursor))
        self.scopes, self._cleanups, self._arrays = outside.scopes, outside.cleanups, outside.arrays

    # Jumps

    def point(self) -> Point:
        return Point(Label(), self.scopes, self._cleanups, self._arrays)

    def travel(self, source: Point, target: Point, position: Position) -> None:
        for cleanup in reversed(source.cleanups):
            if cleanup not in target.cleanups:
                self.emit(Call(None, cleanup[0], [cleanup[1]]), position)
        left = [
            register for scope in source.scopes if scope not in target.scopes for register in scope.registers
        ]
        left += [array for array in source.arrays if array not in target.arrays and array not in left]
        if left:
            self.emit(Release(left), position)
        for scope in target.scopes:
            if scope not in source.scopes:
                self.allocate_blocks(scope)

    def go(self, identity: int, node: Node) -> None:
        """Jumps are completed at the end, when all scopes are known."""
        source = self.point()
        self.jump(source.label)
        self._jumps.append((source, identity, self.at(node)))

    def arrive(self, identity: int) -> None:
        self._points[identity] = self.point()
        self.place(self._points[identity].label)

    def finish(self) -> None:
        for source, identity, position in self._jumps:
            self.here = source.label
            if identity not in self._points:
                self.end(Unmodelled("a jump into code that is not evaluated is not modelled"), position)
                continue
            self.travel(source, self._points[identity], position)
            self.jump(self._points[identity].label)
        super().finish()
