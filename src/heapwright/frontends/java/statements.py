"""Lowers statements. Every way out of a block releases the block's variables."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tree_sitter import Node

from heapwright.forms.commands import Annotation, Assign, Fail, Mark, Release, Return
from heapwright.forms.expressions import Constant, Global, Register
from heapwright.forms.program import Function
from heapwright.forms.types import INT, INTEGER
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.comments import is_about_loop
from heapwright.frontends.java.declarations import VOID_TYPE, Class, JavaType
from heapwright.frontends.java.expressions import ONE, ExpressionLowering
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.unit import CLASS_KINDS, bare, child, children, name_of, of_kind, parts, text
from heapwright.frontends.java.values import Place, Value, compare
from heapwright.result import Position, Rejected

_LOOPS = ("while_statement", "do_statement", "for_statement", "enhanced_for_statement")
_NAMES = {
    "try_statement": "`try`",
    "try_with_resources_statement": "`try`",
}


class Exit(NamedTuple):
    """Where `break`, `continue` or `yield` leads. The name is a label's, or empty."""

    word: str
    name: str
    label: Label
    depth: int  #: how many scopes are open there


class StatementLowering(ExpressionLowering):
    def __init__(self, function: Function, linker: Linker, cls: Class) -> None:
        super().__init__(function, linker, cls)
        self.result: JavaType = VOID_TYPE
        self.notes: list[Annotation] = []  #: those still to be placed, the next one last
        self.statics: dict[str, Register | Global] = {}  #: the fields that annotations mention
        self._exits_open: list[Exit] = []
        self._arms: list[list[tuple[Value, Label]]] = []  #: of each switch expression around

    # Scopes and jumps

    @contextmanager
    def _scope(self, node: Node) -> Iterator[None]:
        self.scopes.append({})
        count = len(self._exits_open)
        yield
        del self._exits_open[count:]
        self._release(len(self.scopes) - 1, self.cls.unit.end_of(node))
        self.scopes.pop()

    def _release(self, depth: int, position: Position) -> None:
        held = (value.expression for scope in self.scopes[depth:] for value in scope.values())
        if registers := [register for register in held if isinstance(register, Register)]:
            self.emit(Release(registers), position)

    def _exit(self, word: str, names: tuple[str, ...] = ("",)) -> Label:
        label = Label()
        self._exits_open += [Exit(word, name, label, len(self.scopes)) for name in names]
        return label

    def _leave(self, word: str, name: str, node: Node) -> Label:
        for exit in reversed(self._exits_open):
            if (exit.word, exit.name) == (word, name):
                self._release(exit.depth, self.at(node))
                return exit.label
        raise Rejected(self.at(node), f"this `{word}` has nowhere to go")

    # Annotations

    def visible(self) -> dict[str, Register | Global]:
        held = ((name, value.expression) for scope in self.scopes for name, value in scope.items())
        return self.statics | {name: register for name, register in held if isinstance(register, Register)}

    def _notes_before(self, position: Position) -> list[Annotation]:
        count = sum(note.position[1:3] < position[1:3] for note in self.notes)
        return [self.notes.pop() for _ in range(count)]

    def _mark(self, notes: list[Annotation], loop: Node | None = None) -> None:
        if notes or loop:
            mark = self.emit(Mark(is_loop=loop is not None), self.at(loop) if loop else notes[0].position)
            mark.annotations = [Annotation(note.text, note.position, self.visible()) for note in notes]

    # Statements

    def statements(self, nodes: list[Node], block: Node) -> None:
        for node in nodes:
            self.statement(node)
        self._mark(self._notes_before(self.cls.unit.end_of(block)))

    def statement(self, node: Node, labels: tuple[str, ...] = ()) -> None:
        kind = node.type
        if kind in _LOOPS:
            self._loop(node, labels)
            return
        if kind == "labeled_statement":
            self._labelled(node, labels)
            return
        self._mark(self._notes_before(self.at(node)) if self.notes else [])
        if kind == "block":
            with self._scope(node):
                self.statements(parts(node), node)
        elif kind == "expression_statement":
            self._effect(parts(node)[0])
        elif kind == "local_variable_declaration":
            self._declaration(node)
        elif kind == "if_statement":
            self._if(node)
        elif kind in ("break_statement", "continue_statement"):
            self.jump(self._leave(kind.partition("_")[0], "".join(map(text, parts(node))), node))
        elif kind == "yield_statement":
            self._yield(parts(node)[0])
        elif kind == "return_statement":
            values = [self.convert(self.value(part), self.result, part).expression for part in parts(node)]
            if bool(values) == (self.result is VOID_TYPE):
                raise Rejected(self.at(node), f"this `return` does not fit the result type `{self.result}`")
            self.end(Return(values[0] if values else None), self.at(node))
        elif kind == "switch_expression":
            self._switch(node, False)
        elif kind == "assert_statement":
            self._assert(parts(node)[0])
        elif kind == "throw_statement":
            self._throw(node)
        elif kind == "synchronized_statement":  # There is one thread.
            self.refuse_null(self.value(parts(node)[0]), parts(node)[0])
            self.statement(child(node, "body"))
        elif kind != ";" and kind not in CLASS_KINDS:
            self.unmodelled(_NAMES.get(kind, "this statement"), node)

    def _effect(self, node: Node) -> None:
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
                self.statement(branch)
            self.jump(done)
        self.place(done)

    def _assert(self, claim: Node) -> None:
        holds, fails = Label(), Label()
        self.condition(claim, holds, fails)
        self.place(fails)
        self.end(Fail("assertion", "the assertion {} fails"), self.at(claim))
        self.place(holds)

    def _throw(self, node: Node) -> None:
        """No run gets into a `try`, so nothing is caught."""
        thrown = bare(parts(node)[0])
        if thrown.type == "object_creation_expression":
            what = f"`{text(child(thrown, 'type'))}`".replace("{", "")
        else:
            what = f"a `{self.value(thrown).type}`"
        self.end(Fail("assertion", f"{what} is thrown, and nothing catches it"), self.at(node))

    def _labelled(self, node: Node, labels: tuple[str, ...]) -> None:
        name, inner = text(parts(node)[0]), node.children[-1]
        if inner.type not in _LOOPS:
            self._mark(self._notes_before(self.at(node)))
        self.emit(Mark(name), self.at(node))
        done = self._exit("break", (name,))
        self.statement(inner, (*labels, name))
        self._exits_open.pop()
        self.place(done)

    # Loops

    def _loop(self, node: Node, labels: tuple[str, ...]) -> None:
        notes = self._notes_before(self.at(node)) if self.notes else []
        self._mark([note for note in notes if not is_about_loop(note)])
        notes = [note for note in notes if is_about_loop(note)]
        with self._scope(node):
            done, again, head = self._exit("break"), self._exit("continue", ("", *labels)), Label()
            if node.type == "enhanced_for_statement":
                self._for_each(node, notes, head, again, done)
            else:
                self._counted(node, notes, head, again, done)
            self.jump(head)
            self.place(done)

    def _counted(self, node: Node, notes: list[Annotation], head: Label, again: Label, done: Label) -> None:
        for first in children(node, "init"):
            (self._declaration if first.type == "local_variable_declaration" else self._effect)(first)
        test, tests_last = node.child_by_field_name("condition"), node.type == "do_statement"
        self.place(head)
        self._mark(notes, node)
        if test is not None and not tests_last:
            self.condition(test, inside := Label(), done)
            self.place(inside)
        self.statement(child(node, "body"))
        self.place(again)
        for step in children(node, "update"):
            self._effect(step)
        if test is not None and tests_last:
            self.condition(test, head, done)

    def _for_each(self, node: Node, notes: list[Annotation], head: Label, again: Label, done: Label) -> None:
        subject = child(node, "value")
        source, index = self.value(subject), self.temporary(INT)
        if source.type.element is not None:
            source = Value(self.snapshot(source.expression, self.at(subject)), source.type)
            self.emit(Assign(index, Constant(0, INT)), self.at(subject))
        else:
            source = self.send(source.type, source, "iterator", [], subject)
        self.place(head)
        self._mark(notes, node)
        if source.type.element is not None:
            self.unless(compare("<", index, self.header(source, "length", subject)), done, subject)
            item = self.read(self.element(source, index, subject, False), subject)
        else:
            self.unless(
                self.truth(self.send(source.type, source, "hasNext", [], subject), subject), done, subject
            )
            item = self.send(source.type, source, "next", [], subject)
        with self._scope(node):
            self._bind(node, self._declared(node, node), item)
            self.statement(child(node, "body"))
        self.place(again)
        if source.type.element is not None:
            self.emit(Assign(index, binary("+", index, ONE.expression, INT)), self.at(subject))

    # Switches

    def switch_value(self, node: Node) -> Value:
        self._arms.append([])
        self._switch(node, True)
        self.unmodelled("a `switch` that gives no value", node)
        return self.join(self._arms.pop(), node)

    def _yield(self, node: Node) -> None:
        value = self.value(node)
        value = Value(self.snapshot(value.expression, self.at(node)), value.type)
        self._leave("yield", "", node)
        self._arms[-1].append((value, Label()))
        self.jump(self._arms[-1][-1][1])

    def _switch(self, node: Node, has_value: bool) -> None:
        groups = [(group, Label()) for group in parts(child(node, "body"))]
        done = self._exit("yield" if has_value else "break")
        self._select(bare(child(node, "condition")), groups, done)
        with self._scope(node):
            for group, label in groups:
                self.place(label)
                body = [part for part in parts(group) if part.type != "switch_label"]
                is_rule = group.type == "switch_rule"
                if has_value and is_rule and body[0].type == "expression_statement":
                    self._yield(parts(body[0])[0])
                    continue
                for part in body:
                    self.statement(part)
                if is_rule:
                    self.jump(done)
            self.statements([], node)
        self._exits_open.pop()
        self.place(done)

    def _select(self, written: Node, groups: list[tuple[Node, Label]], otherwise: Label) -> None:
        subject = self.unbox(self.value(written), written)
        enum = subject.type.cls
        if subject.type.machine.kind != INTEGER:
            self.unmodelled(f"a `switch` on a `{subject.type}`", written)
        elif enum is not None:
            self.refuse_null(subject, written)
            self.assume_ordinal(subject, written)
        for group, label in groups:
            for case in of_kind(group, "switch_label"):
                otherwise = otherwise if parts(case) else label
                for part in parts(case):
                    if enum is not None and text(part) in enum.constants:
                        test = compare("!=", subject.expression, enum.constants.index(text(part)) + 1)
                    else:
                        test = compare(
                            "!=",
                            subject.expression,
                            self.convert(self.value(part), subject.type, part).expression,
                        )
                    self.unless(test, label, part)
        self.jump(otherwise)
