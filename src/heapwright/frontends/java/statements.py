"""Lowers statements."""

from __future__ import annotations

from tree_sitter import Node

from heapwright.forms.commands import Annotation, Assign, Fail, Mark
from heapwright.forms.expressions import Constant, Expression
from heapwright.forms.program import Function
from heapwright.forms.types import INT, INTEGER
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.comments import is_about_loop
from heapwright.frontends.java.declarations import VOID_TYPE, Class, JavaType
from heapwright.frontends.java.expressions import ONE
from heapwright.frontends.java.initialisation import InitialisationLowering
from heapwright.frontends.java.joins import possible_types
from heapwright.frontends.java.kinds import CLASS_KINDS, NOT_MODELLED
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.nodes import (
    bare,
    child,
    children,
    descendants,
    name_of,
    of_kind,
    parts,
    text,
    type_parameters,
)
from heapwright.frontends.java.values import Place, Value, compare
from heapwright.result import Rejected

_LOOPS = ("while_statement", "do_statement", "for_statement", "enhanced_for_statement")


class StatementLowering(InitialisationLowering):
    def __init__(self, function: Function, linker: Linker, cls: Class) -> None:
        super().__init__(function, linker, cls)
        #: For each switch expression around: its arms, and how many `try` statements are around it.
        self._arms: list[tuple[list[tuple[Value, Label]], int]] = []

    def statements(self, nodes: list[Node], block: Node) -> None:
        for node in nodes:
            self.statement(node)
        self.mark(self.notes_before(self.cls.unit.end_of(block)))

    def statement(self, node: Node, labels: tuple[str, ...] = ()) -> None:
        kind = node.type
        if kind in _LOOPS:
            self._loop(node, labels)
            return
        if kind == "labeled_statement":
            self._labelled(node, labels)
            return
        self.mark(self.notes_before(self.at(node)) if self.notes else [])
        if kind == "block":
            with self.scope(node):
                self.statements(parts(node), node)
        elif kind == "expression_statement":
            self.effect(parts(node)[0])
        elif kind == "local_variable_declaration":
            self._declaration(node)
        elif kind == "if_statement":
            self._if(node)
        elif kind in ("break_statement", "continue_statement"):
            self.leave(kind.partition("_")[0], "".join(map(text, parts(node))), node)
        elif kind == "yield_statement":
            self._yield(parts(node)[0])
        elif kind == "return_statement":
            values = [
                self.convert(self.convertible(part), self.result, part).expression for part in parts(node)
            ]
            if bool(values) == (self.result is VOID_TYPE):
                raise Rejected(self.at(node), f"this `return` does not fit the result type `{self.result}`")
            self.leave_method(values[0] if values else None, node)
        elif kind == "switch_expression":
            self._switch(node, False)
        elif kind == "assert_statement":
            self._assert(*parts(node))
        elif kind == "throw_statement":
            self.throw(node)
        elif kind == "try_statement":
            self.attempt(node)
        elif kind == "synchronized_statement":  # There is one thread.
            self.refuse_null(self.value(parts(node)[0]), parts(node)[0])
            self.statement(child(node, "body"))
        elif kind != ";" and kind not in CLASS_KINDS:
            self.unmodelled(NOT_MODELLED.get(kind, "this statement"), node)

    def effect(self, node: Node) -> None:
        if node.type == "update_expression":
            self.update(node, False)
        elif node.type == "switch_expression":
            self._switch(node, False)
        else:
            self.value(node)

    def _declared(self, node: Node, declarator: Node) -> JavaType | None:
        """None for `var`."""
        written = child(node, "type")
        if text(written) == "var":
            return None
        return self.types.resolve(written, self.cls, declarator.child_by_field_name("dimensions"))

    def _declaration(self, node: Node) -> None:
        for declarator in children(node, "declarator"):
            type, written = self._declared(node, declarator), declarator.child_by_field_name("value")
            if type is None:
                if written is None:
                    raise Rejected(self.at(declarator), "`var` needs an initial value")
                self._bind(declarator, None, self.value(written))
                continue
            register = self.declare(name_of(declarator), type)
            if written is not None:
                self.write(Place(type, register), self.initial(written, type), declarator)

    def _bind(self, declarator: Node, type: JavaType | None, value: Value) -> None:
        type = type or value.type
        self.write(Place(type, self.declare(name_of(declarator), type)), value, child(declarator, "name"))

    def _if(self, node: Node) -> None:
        yes, no, done = Label(), Label(), Label()
        self.condition(child(node, "condition"), yes, no)
        for label, field in ((yes, "consequence"), (no, "alternative")):
            self.place(label)
            if (branch := node.child_by_field_name(field)) is not None:
                names = self.scopes[-1].copy()
                self.statement(branch)
                self.scopes[-1] |= names  # A pattern in the branch does not hide one that holds after it.
            self.jump(done)
        self.place(done)

    def _assert(self, claim: Node, detail: Node | None = None) -> None:
        holds, fails = Label(), Label()
        self.condition(claim, holds, fails)
        self.place(fails)
        is_needed = detail is not None and (self.caught or self.may_exit(detail))
        details = [self.value(detail)] if detail is not None and is_needed else []
        if not self.catches("AssertionError"):
            self.show(details, claim)
        self.fail(Fail("assertion", "the assertion {} fails"), "AssertionError", claim, details)
        self.place(holds)

    def _labelled(self, node: Node, labels: tuple[str, ...]) -> None:
        name, inner = text(parts(node)[0]), node.children[-1]
        if inner.type not in _LOOPS:
            self.mark(self.notes_before(self.at(node)))
        self.emit(Mark(name), self.at(node))
        done = self.open_exit("break", (name,))
        self.statement(inner, (*labels, name))
        self.exits.pop()
        self.place(done)

    # Loops

    def _loop(self, node: Node, labels: tuple[str, ...]) -> None:
        notes = self.notes_before(self.at(node)) if self.notes else []
        self.mark([note for note in notes if not is_about_loop(note)])
        notes = [note for note in notes if is_about_loop(note)]
        with self.scope(node):
            done, again, head = self.open_exit("break"), self.open_exit("continue", ("", *labels)), Label()
            if node.type == "enhanced_for_statement":
                self._for_each(node, notes, head, again, done)
            else:
                self._counted(node, notes, head, again, done)
            self.jump(head)
            self.place(done)

    def _counted(self, node: Node, notes: list[Annotation], head: Label, again: Label, done: Label) -> None:
        for first in children(node, "init"):
            (self._declaration if first.type == "local_variable_declaration" else self.effect)(first)
        test, tests_last = node.child_by_field_name("condition"), node.type == "do_statement"
        self.place(head)
        mark, earlier, returns = self.mark(notes, node), len(self.taken), self.returns
        if test is not None and not tests_last:
            self.condition(test, inside := Label(), done)
            self.place(inside)
        self.statement(child(node, "body"))
        self.place(again)
        for step in children(node, "update"):
            self.effect(step)
        if test is not None and tests_last:
            self.condition(test, head, done)
        is_left = any(exit in self.exits and exit.label is not again for exit in self.taken[earlier:])
        is_left |= self.returns > returns
        known = self.constants.of(test, self.cls) if test else None
        mark.is_endless = not is_left and (test is None or bool(known and known.value))

    def _for_each(self, node: Node, notes: list[Annotation], head: Label, again: Label, done: Label) -> None:
        subject = child(node, "value")
        source, index = self.value(subject), self.temporary(INT)
        promised = self._element_type(source.type)
        if source.type.element is not None:
            source = Value(self.snapshot(source.expression, self.at(subject)), source.type)
            self.emit(Assign(index, Constant(0, INT)), self.at(subject))
        else:
            source = self.send(source.type, source, "iterator", [], subject)
        self.place(head)
        self.mark(notes, node)
        if source.type.element is not None:
            self.unless(compare("<", index, self.header(source, "length", subject)), done, subject)
            item = self.read(self.element(source, index, subject, False), subject)
        else:
            self.unless(
                self.truth(self.send(source.type, source, "hasNext", [], subject), subject), done, subject
            )
            item = self.send(source.type, source, "next", [], subject)
        with self.scope(node):
            self._bind(node, self._declared(node, node) or promised, item)
            self.statement(child(node, "body"))
        self.place(again)
        if source.type.element is not None:
            self.emit(Assign(index, binary("+", index, ONE.expression, INT)), self.at(subject))

    def _element_type(self, type: JavaType) -> JavaType | None:
        """The argument of `Iterable`. An iterator's own class may give a narrower one."""
        bases = self.types.ancestors(type.cls) if type.cls else []
        iterable = next((cls for cls in bases if cls.unit.is_model and cls.name == "Iterable"), None)
        return self.types.bindings(type)[type_parameters(iterable.node)[0]] if iterable else None

    # Switches

    def switch_value(self, node: Node) -> Value:
        self._arms.append(([], self.attempts))
        self._switch(node, True)
        self.unmodelled("a `switch` that gives no value", node)
        return self.join(self._arms.pop()[0], node)

    def _yield(self, node: Node, is_whole_arm: bool = False) -> None:
        """The value is converted when its blocks have been left, so that must not depend on them."""
        if not self._arms:
            raise Rejected(self.at(node), "this `yield` has nowhere to go")
        value, (arms, attempts) = self.convertible(node), self._arms[-1]
        types = possible_types(value)
        if not is_whole_arm and any(type.function for type in types):
            value = self.unmodelled("a lambda after `yield`", node)
        elif self.attempts > attempts and any(self.types.unboxed(type) is not type for type in types):
            if not value.arms:
                self.unless(compare("==", value.expression, 0), fine := Label(), node)
                self.unmodelled("a null box after `yield` under `try`", node)
                self.place(fine)
            else:
                value = self.unmodelled("a choice of boxes after `yield` under `try`", node)
        if not value.arms:
            value = value._replace(expression=self.snapshot(value.expression, self.at(node)))
        self.leave("yield", "", node, label := Label())
        arms.append((value, label))

    def _switch(self, node: Node, has_value: bool) -> None:
        groups = [(group, Label()) for group in parts(child(node, "body"))]
        done = self.open_exit("yield" if has_value else "break")
        self._select(bare(child(node, "condition")), groups, done)
        with self.scope(node):
            for group, label in groups:
                self.place(label)
                body = [part for part in parts(group) if part.type != "switch_label"]
                is_rule = group.type == "switch_rule"
                if has_value and is_rule and body[0].type == "expression_statement":
                    self._yield(parts(body[0])[0], True)
                    continue
                for part in body:
                    self.statement(part)
                if is_rule:
                    self.jump(done)
            self.statements([], node)
        self.exits.pop()
        self.place(done)

    def _select(self, written: Node, groups: list[tuple[Node, Label]], otherwise: Label) -> None:
        cases = [(case, label) for group, label in groups for case in of_kind(group, "switch_label")]
        subject = self.value(written)
        for part in (part for case, _ in cases for part in parts(case)):
            if part.type in ("null_literal", *NOT_MODELLED):
                self.unmodelled(NOT_MODELLED.get(part.type, "`case null`"), part)
        subject = self.unbox(subject, written)
        if subject.type.machine.kind != INTEGER and subject.type.cls is not self.types.string:
            self.unmodelled(f"a `switch` on a `{subject.type}`", written)
        elif subject.type.cls is not None:
            self.trigger(subject.type.cls, written)  # The compiler's table of an enum's constants does so.
            self._refuse_other_tables(subject.type.cls, written)
            self.refuse_null(subject, written)
            self.assume_ordinal(subject, written)
        for case, label in cases:
            otherwise = otherwise if parts(case) else label
            for part in parts(case):
                self.unless(self._differs(subject, part), label, part)
        self.jump(otherwise)

    def _refuse_other_tables(self, enum: Class, node: Node) -> None:
        """`javac` fills the tables of all enums that a top-level class switches on at once."""
        others = [
            cls for cls in self.linker.classes if cls.is_enum and cls is not enum and self.runs_code(cls)
        ]
        top = self.cls.enclosing()[-1].node
        if not (enum.is_enum and others and top):
            return
        switches = [s for s in descendants(top) if s.type == "switch_expression"]
        tables = [_case_names(s) for s in switches if bare(child(s, "condition")) != node]
        for cls in others:
            if cls not in self.linker.eager and any(
                names and names <= set(cls.constants) for names in tables
            ):
                self.unmodelled(f"a `switch` that may also initialise `{cls.name}`", node)

    def _differs(self, subject: Value, case: Node) -> Expression:
        cls = subject.type.cls
        if cls is not None and text(case) in cls.constants:
            return compare("!=", subject.expression, cls.constants.index(text(case)) + 1)
        if cls is self.types.string:
            return compare(
                "!=", self.send(cls.type, subject, "compareTo", [self.value(case)], case).expression, 0
            )
        return compare(
            "!=", subject.expression, self.convert(self.value(case), subject.type, case).expression
        )


def _case_names(switch: Node) -> set[str]:
    labels = (label for group in parts(child(switch, "body")) for label in of_kind(group, "switch_label"))
    return {text(part) for label in labels for part in parts(label)}
