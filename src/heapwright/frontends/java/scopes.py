"""Scopes, jumps and annotations. Every way out of a block releases the block's variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tree_sitter import Node

from heapwright.forms.commands import Annotation, Mark, Release, Return
from heapwright.forms.expressions import Expression, Global, Register
from heapwright.forms.program import Function
from heapwright.frontends.builder import Label
from heapwright.frontends.java.declarations import VOID_TYPE, Class, JavaType
from heapwright.frontends.java.expressions import ExpressionLowering
from heapwright.frontends.java.linker import Linker
from heapwright.result import Position, Rejected


class Exit(NamedTuple):
    """Where `break`, `continue` or `yield` leads. The name is a label's, or empty."""

    word: str
    name: str
    label: Label
    depth: int  #: how many scopes are open there


class Finally(NamedTuple):
    """Each way through the block gets a copy of it, which begins at the label and then goes on."""

    depth: int
    crossings: list[tuple[Label, Callable[[], None]]]


class ScopeLowering(ExpressionLowering):
    def __init__(self, function: Function, linker: Linker, cls: Class) -> None:
        super().__init__(function, linker, cls)
        self.result: JavaType = VOID_TYPE
        self.notes: list[Annotation] = []  #: those still to be placed, the next one last
        self.statics: dict[str, Register | Global] = {}  #: the fields that annotations mention
        self.exits: list[Exit] = []
        self.taken: list[Exit] = []  #: one for each jump so far
        self.returns = 0  #: how many there have been so far
        self.finals: list[Finally] = []

    def statement(self, node: Node, labels: tuple[str, ...] = ()) -> None:
        raise NotImplementedError

    @contextmanager
    def scope(self, node: Node) -> Iterator[None]:
        self.scopes.append({})
        count = len(self.exits)
        yield
        del self.exits[count:]
        self.release(len(self.scopes) - 1, self.cls.unit.end_of(node))
        self.scopes.pop()

    def release(self, depth: int, position: Position) -> None:
        held = (value.expression for scope in self.scopes[depth:] for value in scope.values())
        if registers := [register for register in held if isinstance(register, Register)]:
            self.emit(Release(registers), position)

    def open_exit(self, word: str, names: tuple[str, ...] = ("",)) -> Label:
        label = Label()
        self.exits += [Exit(word, name, label, len(self.scopes)) for name in names]
        return label

    def leave(self, word: str, name: str, node: Node, label: Label | None = None) -> None:
        """`label` takes the place of the exit's own."""
        exit = next((exit for exit in reversed(self.exits) if (exit.word, exit.name) == (word, name)), None)
        if exit is None:
            raise Rejected(self.at(node), f"this `{word}` has nowhere to go")
        self.taken.append(exit)

        def arrive() -> None:
            self.release(exit.depth, self.at(node))
            self.jump(label or exit.label)

        self._cross(exit.depth, node, arrive)

    def leave_method(self, value: Expression | None, node: Node) -> None:
        self.returns += 1
        kept = self.snapshot(value, self.at(node)) if value and self.finals else value
        self._cross(0, node, lambda: self.end(Return(kept), self.at(node)))

    def _cross(self, depth: int, node: Node, arrive: Callable[[], None]) -> None:
        if not self.finals or self.finals[-1].depth <= depth:
            arrive()
            return
        self.release(self.finals[-1].depth, self.at(node))
        self.jump(label := Label())
        self.finals[-1].crossings.append((label, lambda: self._cross(depth, node, arrive)))

    # Annotations

    def visible(self) -> dict[str, Register | Global]:
        held = ((name, value.expression) for scope in self.scopes for name, value in scope.items())
        return self.statics | {name: register for name, register in held if isinstance(register, Register)}

    def notes_before(self, position: Position) -> list[Annotation]:
        found = []
        while self.notes and self.notes[-1].position[1:3] < position[1:3]:
            found.append(self.notes.pop())
        return found

    def mark(self, notes: list[Annotation], loop: Node | None = None) -> Mark:
        mark = Mark(is_loop=loop is not None)
        mark.annotations = [Annotation(note.text, note.position, self.visible()) for note in notes]
        if notes or loop:
            self.emit(mark, self.at(loop) if loop else notes[0].position)
        return mark
