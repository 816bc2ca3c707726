"""Lowers a function's body. Each statement is named here, and any other makes the verdict `unknown`."""

from __future__ import annotations

from functools import partial

from heapwright.forms.commands import Mark, Release, Return
from heapwright.forms.expressions import Constant, Expression, Register
from heapwright.forms.program import Function
from heapwright.forms.types import INT, VOID
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.c import clang, internals, tree
from heapwright.frontends.c.expressions import label_address
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.scopes import Scope, ScopeLowering
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.unit import Unit
from heapwright.result import Position

_LABELS = (tree.LABEL, tree.CASE, tree.DEFAULT)
#: In a block these do nothing. The unexposed ones declare local labels.
_IDLE_DECLARATIONS = (
    *(tree.STRUCT_DECLARATION, tree.UNION_DECLARATION, tree.ENUM_DECLARATION, tree.FUNCTION_DECLARATION),
    *(tree.STATIC_ASSERTION, tree.UNEXPOSED_DECLARATION),
)


class StatementLowering(ScopeLowering):
    def __init__(self, function: Function, linker: Linker, unit: Unit, checks_overflow: bool) -> None:
        super().__init__(function, linker, unit, checks_overflow)
        self.result_space: Register | None = None
        self.label_addresses: dict[int, Node] = {}  #: a `&&label` for each label that has one
        #: Where `break` and `continue` go. It is 0 in the head of a loop, where compilers differ.
        self._targets = {tree.BREAK: 0, tree.CONTINUE: 0}
        self._left: set[int] = set()  #: the targets that they went to

    def finish(self) -> None:
        super().finish()
        if self.placement:
            self.placement.close()

    def statement(self, node: Node) -> None:
        self.annotations_before(node)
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
        elif kind in _LABELS or node.form == internals.ATTRIBUTED:
            self.statement(self._enter(node))
        elif kind == tree.GOTO:
            self.go(clang.referenced(node.children[0].cursor).statement, node)
        elif kind == tree.COMPUTED_GOTO:
            self._computed_goto(node)
        elif kind in self._targets:
            self._break(node)
        elif kind == tree.ASM:
            from heapwright.frontends.c import assembly

            assembly.lower(self, node)
        elif kind != tree.EMPTY:
            self._refuse(node)

    def _refuse(self, node: Node) -> None:
        from heapwright.frontends.c.kinds import describe

        self.unmodelled(describe(node), node)

    def _enter(self, node: Node) -> Node:
        """The statement under a label or under attributes."""
        if node.kind in _LABELS:
            self.arrive(node.identity)
        if node.kind == tree.LABEL:
            self.emit(Mark(node.name), self.at(node))
        return node.children[-1]

    def _simple(self, node: Node) -> None:
        """A struct that a call takes or returns lives until its full expression ends."""
        outer, self.results = self.results, {}
        if node.is_expression:
            self.effect(node)
        for part in node.children if node.kind == tree.DECLARATIONS else ():
            if part.kind == tree.VARIABLE:
                self.annotations_before(part)
                self.define(part)
            elif part.kind == tree.TYPEDEF:
                self.evaluate_lengths(self.types.of(part.cursor), part.children)
            elif part.kind not in _IDLE_DECLARATIONS:
                self._refuse(part)
        self._release_results(node)
        self.results = outer

    def _release_results(self, node: Node) -> None:
        if self.results:
            self.emit(Release(list(self.results)), self.at(node))

    def _full_condition(self, test: Node, yes: Label, no: Label) -> None:
        outer, self.results = self.results, {}
        outcomes = {Label(): yes, Label(): no}
        self.condition(test, *outcomes)
        for outcome, target in outcomes.items():
            self.place(outcome)
            self._release_results(test)
            self.jump(target)
        self.results = outer

    def _full_value(self, node: Node) -> Expression:
        outer, self.results = self.results, {}
        value = self.value(node)
        self._release_results(node)
        self.results = outer
        return value

    # Blocks

    def _body(self, node: Node) -> None:
        """Even without braces, it is a scope for its compound literals."""
        outside = self.open([node])
        self.statement(node)
        self.close(outside, node)

    def block(self, node: Node, has_value: bool, is_body: bool = False) -> Expression:
        if is_body and (annotations := self.linker.annotations(self.unit)):
            from heapwright.frontends.c.placement import Placement

            self.placement = Placement(annotations, self, node)
            self.annotations_before(node)
        outside = self.open(node.children)
        last = (
            next((part for part in node.children[::-1] if part.kind != tree.EMPTY), None)
            if has_value
            else None
        )
        result: Expression = NO_VALUE
        for part in node.children:
            if part is last:
                result = self._outliving(part, outside.scopes[-1])
            else:
                self.statement(part)
        if is_body:
            end = self.unit.end_position(node.cursor)
            self.leave(Constant(0, INT) if self.function.name.rstrip("'") == "main" else None, end)
        else:
            self.close(outside, node)
        return result

    def _outliving(self, node: Node, scope: Scope) -> Expression:
        """The value of a block's last expression, kept beyond the block's own variables."""
        self.annotations_before(node)
        if not node.is_expression:
            return self._outliving(self._enter(node), scope)
        type, value = self.type_of(node), self.value(node)
        if not type.is_aggregate:
            return self.snapshot(value, self.at(node))
        space = self.scratch(type, node)
        scope.registers.append(self.scopes[-1].registers.pop())
        return self.write(Place(type, space), value, node)

    def statement_expression(self, node: Node) -> Expression:
        value = self.block(node.children[0], self.type_of(node).kind != VOID)
        self.sequence_point()
        return value

    # Branches and loops

    def _if(self, node: Node) -> None:
        test, *arms = node.children
        if not test.is_expression:
            self.unmodelled("a declaration in a condition", test)
            return
        outside, yes, no, done = self.open([test]), Label(), Label(), Label()
        self._full_condition(test, yes, no)
        self.place(yes)
        self._body(arms[0])
        self.jump(done)
        self.place(no)
        if len(arms) > 1:
            self._body(arms[1])
        self.place(done)
        self.close(outside, node)

    def _loop(self, node: Node) -> None:
        first, test, step, body = _loop_parts(node)
        outside, around = self.open([part for part in (first, test, step) if part]), self._targets
        self._targets = dict.fromkeys(around, 0)
        if first is not None:
            self.statement(first)
        head, inside, done, mark = Label(), Label(), Label(), Mark(is_loop=True)
        known = Constant(1, INT) if test is None else self.folded(test)
        self.place(head)
        mark.annotations = self.placement.at_head(node) if self.placement else []
        runs_once = node.kind == tree.DO and known is not None and not known.value
        if mark.annotations or not runs_once:
            self.emit(mark, self.at(node))
        if test is not None and node.kind != tree.DO:
            self.annotations_before(test)
            self._full_condition(test, inside, done)
        self.place(inside)
        self._targets = {tree.BREAK: node.identity, tree.CONTINUE: -node.identity}
        self._body(body)
        self._targets = dict.fromkeys(around, 0)
        self.arrive(-node.identity)
        if step is not None:
            self.annotations_before(step)
            self._simple(step)
        if test is not None and node.kind == tree.DO:
            self.annotations_before(test)
            self._full_condition(test, done if runs_once else head, done)
        self.jump(head)
        self.place(done)
        self.arrive(node.identity)
        mark.is_endless = known is not None and known.value != 0 and node.identity not in self._left
        self._targets = around
        self.close(outside, node)

    def _switch(self, node: Node) -> None:
        subject, body = node.children[0], node.children[-1]
        if not subject.is_expression:
            self.unmodelled("a declaration in a condition", subject)
            return
        outside, around = self.open([subject]), self._targets
        value, default = self._full_value(subject), node
        for case in _cases(body):
            if case.kind == tree.DEFAULT:
                default = case
            else:
                self._case(case, value, self.at(subject))
        self.go(default.identity, default)
        self._targets = {**around, tree.BREAK: node.identity}
        self.statement(body)
        self._targets = around
        self.arrive(node.identity)
        self.close(outside, node)

    def _case(self, case: Node, value: Expression, position: Position) -> None:
        bounds, miss = [self.integer(part) for part in case.children[:-1]], Label()
        self.place(Label())
        for operator, bound in zip(("==",) if len(bounds) == 1 else (">=", "<="), bounds, strict=True):
            limit = (
                self.unmodelled("this label", case)
                if bound is None
                else Constant(value.type.wrap(bound), value.type)
            )
            hit = Label()
            self.branch(binary(operator, value, limit, INT), hit, miss, position)
            self.place(hit)
        self.go(case.identity, case)
        self.place(miss)

    # Jumps

    def _break(self, node: Node) -> None:
        target = self._targets[node.kind]
        if not target or node.children:
            self.unmodelled("this jump out of a loop", node)
        else:
            self._left.add(target)
            self.go(target, node)

    def _computed_goto(self, node: Node) -> None:
        target = self.value(node.children[0])
        for identity, address in self.label_addresses.items():
            is_it = binary("==", target, Constant(label_address(address), target.type), INT)
            self.when(is_it, partial(self.go, identity, node), node)
        self.undefined("invalid-deref", "{} jumps to what is no label of its function", self.at(node))

    def _return(self, node: Node) -> None:
        value = self.value(node.children[0]) if node.children else None
        if value is not None and self.result_space is not None:
            self.write(Place(self.function.result, self.result_space), value, node)
        has_value = self.function.result.kind != VOID and self.result_space is None
        self.leave(value if has_value else None, self.at(node))

    def leave(self, value: Expression | None, position: Position) -> None:
        self.travel(self.point(), self.point()._replace(cleanups=[]), position)
        self.end(Return(value), position)


def _loop_parts(node: Node) -> tuple[Node | None, Node | None, Node | None, Node]:
    """Initialiser, test, step and body."""
    if node.kind != tree.FOR:
        test, body = node.children if node.kind == tree.WHILE else node.children[::-1]
        return None, test, None, body
    present = {part.identity: part for part in node.children[:-1]}
    addresses = internals.for_clauses(node.cursor)
    assert [address for address in addresses if address] == list(present), "libclang has another layout"
    first, middle, step = (present.get(address) for address in addresses)
    return first, middle, step, node.children[-1]


def _cases(node: Node) -> list[Node]:
    """The labels of the switch whose body this is."""
    if node.kind == tree.SWITCH or node.is_expression:
        return []
    own = [node] if node.kind in (tree.CASE, tree.DEFAULT) else []
    return own + [case for part in node.children for case in _cases(part)]
