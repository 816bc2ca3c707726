"""Lowers a function's body. Every jump leaves and enters scopes by the same rule."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from heapwright.forms.commands import STACK, Allocate, Call, Mark, Release, Return
from heapwright.forms.expressions import Constant, Expression, FunctionAddress, Global, Register
from heapwright.forms.program import Function
from heapwright.forms.types import INT, NOTHING, VOID, Type
from heapwright.frontends.builder import Label, binary, cast
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.calls import CallLowering
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.unit import Unit
from heapwright.result import Position

if TYPE_CHECKING:
    from heapwright.frontends.c.placement import Placement


class Scope:
    def __init__(self) -> None:
        self.registers: list[Register] = []
        self.blocks: list[tuple[Register, Position]] = []  #: allocated whenever the scope is entered
        self.names: dict[str, Register | Global] = {}


class Point(NamedTuple):
    """A label, with the scopes and the `cleanup` calls that are in force there."""

    label: Label
    scopes: list[Scope]
    cleanups: list[tuple[FunctionAddress, Register]]


class StatementLowering(CallLowering):
    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function, linker, unit, checks_overflow)
        self.scopes = [Scope()]
        self.in_memory: set[int] = set()  #: declarations whose address is taken
        self.placement: Placement | None = None  #: of the annotations, if the file has any
        self.result_space: Register | None = None
        self.results = []
        self.passed_structs = {}
        self._cleanups: list[tuple[FunctionAddress, Register]] = []
        self._points: dict[int, Point] = {}  #: by the identity of the statement that is jumped to
        self._jumps: list[tuple[Point, int, Position]] = []
        self._breaks: list[int] = []
        self._continues: list[int] = []

    # Variables and scopes

    def declare(self, node: Node, type: Type, scope: Scope) -> Register:
        in_memory = type.is_aggregate or node.identity in self.in_memory
        name = node.name or "_"
        register = self.function.register(name, self.types.pointer_to(type) if in_memory else type, in_memory)
        self.variables[node.identity] = register
        scope.registers.append(register)
        if in_memory and type not in self.types.variable_length:
            scope.blocks.append((register, self.unit.name_position(node.cursor)))
        return register

    def stack_temporary(self, type: Type, node: Node) -> Register:
        register = self.function.register("", self.types.pointer_to(type), True)
        self.scopes[-1].registers.append(register)
        self.emit(Allocate(register, self.size(type.size), STACK, type), self.at(node))
        return register

    def compound_literal(self, node: Node) -> Place:
        type = self.types.of(node.cursor)
        is_static = self.function is self.linker.program.initialiser
        place = Place(type, self.linker.anonymous(type) if is_static else self.stack_temporary(type, node))
        self.initialise(place, node.children[-1], is_static)
        return place

    def allocate_blocks(self, scope: Scope) -> None:
        for register, position in scope.blocks:
            content = register.type.target or NOTHING
            self.emit(Allocate(register, self.size(content.size), STACK, content), position)

    def _open(self, statements: list[Node]) -> None:
        scope = Scope()
        for statement in statements:
            while statement.kind in (tree.LABEL, tree.CASE, tree.DEFAULT) and statement.children:
                statement = statement.children[-1]
            for part in statement.children if statement.kind == tree.DECLARATIONS else ():
                if part.kind == tree.VARIABLE and not clang.has_global_storage(part.cursor):
                    self.declare(part, self.types.of(part.cursor), scope)
        self.scopes = [*self.scopes, scope]
        self.allocate_blocks(scope)

    def _close(self, outside: Point, node: Node) -> None:
        if self.scopes[-1].registers:
            self._travel(self._point(), outside, self.unit.end_position(node.cursor))
        self.scopes, self._cleanups = outside.scopes, outside.cleanups

    def _point(self) -> Point:
        return Point(Label(), self.scopes, self._cleanups)

    def _travel(self, source: Point, target: Point, position: Position) -> None:
        for cleanup in reversed(source.cleanups):
            if cleanup not in target.cleanups:
                self.emit(Call(None, cleanup[0], [cleanup[1]]), position)
        left = [
            register for scope in source.scopes if scope not in target.scopes for register in scope.registers
        ]
        if left:
            self.emit(Release(left), position)
        for scope in target.scopes:
            if scope not in source.scopes:
                self.allocate_blocks(scope)

    def _go(self, identity: int, node: Node) -> None:
        """Jumps are completed at the end, when all scopes are known."""
        source = self._point()
        self.jump(source.label)
        self._jumps.append((source, identity, self.at(node)))

    def _arrive(self, identity: int) -> None:
        self._points[identity] = self._point()
        self.place(self._points[identity].label)

    def finish(self) -> None:
        for source, identity, position in self._jumps:
            self.here = source.label
            self._travel(source, self._points[identity], position)
            self.jump(self._points[identity].label)
        super().finish()
        if self.placement:
            self.placement.close()

    def _declaration(self, node: Node) -> None:
        if clang.has_global_storage(node.cursor):
            if not clang.has_external_storage(node.cursor):
                self.variables[node.identity] = self.static_local(node)
            return
        register = self.variables[node.identity]
        assert isinstance(register, Register)
        type = (register.type.target or NOTHING) if register.in_memory else register.type
        if type in self.types.variable_length:
            self._variable_array(register, type, node)
        elif clang.initialiser(node.cursor).kind >= tree.UNEXPOSED:
            self.initialise(Place(type, register, 0, not register.in_memory), node.children[-1], whole=node)
        if register.in_memory and (cleanup := cleanup_of(node)):
            self._add_cleanup(cleanup, register, node)

    def _variable_array(self, register: Register, type: Type, node: Node) -> None:
        element = type.target or NOTHING
        lengths = [part for part in node.children if part.is_expression]
        if len(lengths) != 1 or not element.size:
            self.unmodelled("this variable-length array", node)
            return
        count = cast(self.value(lengths[0]), self.types.size)
        size = self.snapshot(binary("*", count, self.size(element.size), count.type), self.at(node))
        self.array_sizes[register] = size
        self.emit(Allocate(register, size, STACK, type), self.at(node))

    def _add_cleanup(self, name: str, register: Register, node: Node) -> None:
        found = self.linker.definitions(self.unit, name, True)
        if len(found) != 1:
            self.unmodelled(f"the cleanup function `{name}`", node)
            return
        callee = FunctionAddress(self.linker.function(name, found[0], self.checks_overflow), register.type)
        self._cleanups = [*self._cleanups, (callee, register)]

    # Statements

    def _annotations_before(self, node: Node) -> None:
        if self.placement:
            self.placement.before(node)

    def statement(self, node: Node) -> None:
        self._annotations_before(node)
        self._statement(node)
        if self.placement:
            self.placement.after(node)

    def _statement(self, node: Node) -> None:
        kind = node.kind
        if kind in (tree.WHILE, tree.DO, tree.FOR):
            self._loop(node)
        elif node.is_expression or kind == tree.DECLARATIONS:
            self._simple(node)
        elif kind == tree.BLOCK:
            self.block(node, False)
        elif kind == tree.IF:
            self._if(node)
        elif kind == tree.RETURN:
            self._return(node)
        elif kind == tree.SWITCH:
            self._switch(node)
        elif kind in (tree.LABEL, tree.CASE, tree.DEFAULT):
            self._arrive(node.identity)
            if kind == tree.LABEL:
                self.emit(Mark(node.name), self.at(node))
            self.statement(node.children[-1])
        elif kind == tree.GOTO:
            self._go(clang.referenced(node.children[0].cursor).statement, node)
        elif kind in (tree.BREAK, tree.CONTINUE):
            self._go((self._breaks if kind == tree.BREAK else self._continues)[-1], node)
        elif kind == tree.ATTRIBUTED and node.children:
            self.statement(node.children[-1])
        elif kind != tree.EMPTY and not (kind == tree.ASM and clang.is_empty_assembly(node.cursor)):
            self.unmodelled("inline assembly" if kind == tree.ASM else "this statement", node)

    def _simple(self, node: Node) -> None:
        """A struct that a call returns lives until the statement ends."""
        outer, self.results = self.results, []
        if node.is_expression:
            self.effect(node)
        for part in node.children if node.kind == tree.DECLARATIONS else ():
            if part.kind == tree.VARIABLE:
                self._annotations_before(part)
                self._declaration(part)
        if self.results:
            self.emit(Release(self.results), self.at(node))
        self.results = outer

    def _body(self, node: Node) -> None:
        """Even without braces, it is a scope for its compound literals."""
        outside = self._point()
        self._open([])
        self.statement(node)
        self._close(outside, node)

    def block(self, node: Node, has_value: bool, is_body: bool = False) -> Expression:
        outside = self._point()
        if is_body and (annotations := self.linker.annotations(self.unit)):
            self.placement = annotations.placement(self, node)
            self._annotations_before(node)
        self._open(node.children)
        result: Expression = NO_VALUE
        for part in node.children:
            if has_value and part is node.children[-1]:
                self._annotations_before(part)
                result = self._outliving(part, outside.scopes[-1])
            else:
                self.statement(part)
        if is_body:
            end = self.unit.end_position(node.cursor)
            self.leave(Constant(0, INT) if self.function.name == "main" else None, end)
        else:
            self._close(outside, node)
        return result

    def _outliving(self, node: Node, scope: Scope) -> Expression:
        """The value of a block's last expression, kept beyond the block's own variables."""
        if not node.is_expression:
            return self.unmodelled("a label before the value of a block", node)
        type, value = self.type_of(node), self.value(node)
        if not type.is_aggregate:
            return self.snapshot(value, self.at(node))
        space = self.stack_temporary(type, node)
        scope.registers.append(self.scopes[-1].registers.pop())
        return self.write(Place(type, space), value, node)

    def statement_expression(self, node: Node) -> Expression:
        return self.block(node.children[0], self.type_of(node).kind != VOID)

    def _if(self, node: Node) -> None:
        yes, no, done = Label(), Label(), Label()
        self.condition(node.children[0], yes, no)
        self.place(yes)
        self._body(node.children[1])
        self.jump(done)
        self.place(no)
        if len(node.children) > 2:
            self._body(node.children[2])
        self.place(done)

    def _loop_parts(self, node: Node) -> tuple[Node | None, Node | None, Node | None, Node]:
        """Initialiser, test, step and body."""
        if node.kind != tree.FOR:
            test, body = node.children if node.kind == tree.WHILE else node.children[::-1]
            return None, test, None, body
        present = {part.identity: part for part in node.children[:-1]}
        addresses = clang.for_clauses(node.cursor)
        assert [address for address in addresses if address] == list(present), "libclang has another layout"
        first, middle, step = (present.get(address) for address in addresses)
        return first, middle, step, node.children[-1]

    def _loop(self, node: Node) -> None:
        first, test, step, body = self._loop_parts(node)
        position = self.at(node)
        outside = self._point()
        self._open([first] if first else [])
        if first is not None:
            self.statement(first)
        head, inside, done = Label(), Label(), Label()
        self.place(head)
        runs_once = node.kind == tree.DO and test is not None and clang.integer(test.cursor) == 0
        notes = self.placement.at_head(node) if self.placement else []
        if notes or not runs_once:
            self.emit(Mark(is_loop=True), position).annotations = notes
        if test is not None and node.kind != tree.DO:
            self._annotations_before(test)
            self.condition(test, inside, done)
        self.place(inside)
        self._breaks.append(node.identity)
        self._continues.append(-node.identity)
        self._body(body)
        self._breaks.pop()
        self._arrive(self._continues.pop())
        if step is not None:
            self._annotations_before(step)
            self.effect(step)
        if test is not None and node.kind == tree.DO:
            self._annotations_before(test)
            self.condition(test, head, done)
        self.jump(head)
        self.place(done)
        self._arrive(node.identity)
        self._close(outside, node)

    def _switch(self, node: Node) -> None:
        subject, body = node.children[-2:]
        position = self.at(subject)
        value = self.value(subject)
        default = node
        for case in _cases(body):
            if case.kind == tree.DEFAULT:
                default = case
                continue
            bounds = [
                Constant(value.type.wrap(clang.integer(part.cursor) or 0), value.type)
                for part in case.children[:-1]
            ]
            tests = [("==", bounds[0])] if len(bounds) == 1 else [(">=", bounds[0]), ("<=", bounds[1])]
            miss = Label()
            self.place(Label())
            for operator, bound in tests:
                hit = Label()
                self.branch(binary(operator, value, bound, INT), hit, miss, position)
                self.place(hit)
            self._go(case.identity, case)
            self.place(miss)
        self._go(default.identity, default)
        self._breaks.append(node.identity)
        self.statement(body)
        self._arrive(self._breaks.pop())

    def _return(self, node: Node) -> None:
        value = self.value(node.children[0]) if node.children else None
        if value is not None and self.result_space is not None:
            self.write(Place(self.function.result, self.result_space), value, node)
        has_value = self.function.result.kind != VOID and self.result_space is None
        self.leave(value if has_value else None, self.at(node))

    def leave(self, value: Expression | None, position: Position) -> None:
        self._travel(self._point(), Point(Label(), self.scopes, []), position)
        self.end(Return(value), position)


def _cases(node: Node) -> list[Node]:
    """The labels of the switch whose body this is."""
    if node.kind == tree.SWITCH or node.is_expression:
        return []
    own = [node] if node.kind in (tree.CASE, tree.DEFAULT) else []
    return own + [case for part in node.children for case in _cases(part)]


def cleanup_of(declaration: Node) -> str:
    """The function that `__attribute__((cleanup))` names, if any."""
    if not clang.has_attributes(declaration.cursor):
        return ""
    found = re.search(r"\bcleanup\((\w+)\)", clang.pretty(declaration.cursor))
    return found[1] if found else ""
