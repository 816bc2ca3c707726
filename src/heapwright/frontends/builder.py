"""Builds one function's control-flow graph. The C and Java front ends share it."""

from __future__ import annotations

from typing import TypeVar

from heapwright.forms.commands import Assign, Branch, Command, Fail, Input, Stop
from heapwright.forms.expressions import Binary, Cast, Choice, Constant, Expression, Register, compute
from heapwright.forms.program import Function
from heapwright.forms.types import INT, POINTER, Type
from heapwright.result import Position

C = TypeVar("C", bound=Command)


class Label:
    """A place in the code. It is `index` once a command stands there, or wherever `alias` is."""

    def __init__(self) -> None:
        self.index = -1
        self.alias: Label | None = None

    def resolve(self) -> int:
        label = self
        while label.alias is not None:
            label = label.alias
        return label.index


class Builder:
    """Commands are appended at `here`. Every cycle of jumps must pass a command, such as a `Mark`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.here = self._entry = Label()
        self._code: list[Command] = []
        self._exits: list[tuple[Label, Label | None]] = []
        self._straight = False  # whether only the last command leads to `here`
        self._newest = -1  # the number of commands when the last temporary was made

    def temporary(self, type: Type) -> Register:
        self._newest = len(self._code)
        return self.function.register("", type)

    def emit(self, command: C, position: Position) -> C:
        command.position = position
        self.here.index = len(self._code)
        self.here = Label()
        self._code.append(command)
        self._exits.append((self.here, None))
        self._straight = True
        return command

    def end(self, command: Command, position: Position) -> None:
        """Emits a command that has no successor."""
        self.emit(command, position)
        self.here = Label()
        self._straight = False

    def jump(self, label: Label) -> None:
        self.here.alias = label
        self.here = Label()
        self._straight = False

    def place(self, label: Label) -> None:
        self.jump(label)
        self.here = label

    def producer(self, value: Expression) -> Command | None:
        """The command just emitted, if `value` is the temporary that it wrote."""
        if self._straight and isinstance(value, Register) and not value.name and not value.in_memory:
            return self._code[-1] if self._code[-1].target is value else None
        return None

    def assign(self, target: Register, value: Expression, position: Position) -> None:
        """`value` must not be used again: the command that computed it may now write `target` instead."""
        producer = self.producer(value)
        if producer is not None and (value.type is target.type or target.type.kind == POINTER):
            producer.target = target
            if value is self.function.registers[-1] and self._newest == len(self._code) - 1:
                self.function.registers.pop()  # Nothing else names it, and each frame would carry it.
                self._newest = -1
        else:
            self.emit(Assign(target, value), position)

    def snapshot(self, value: Expression, position: Position) -> Expression:
        """The value as it is now, whatever is assigned later."""
        if isinstance(value, Constant):
            return value
        copy = self.temporary(value.type)
        self.emit(Assign(copy, value), position)
        return copy

    def branch(self, condition: Expression, yes: Label, no: Label, position: Position) -> None:
        """`condition` is a constant, a comparison or `Overflows`."""
        if isinstance(condition, Constant):
            self.jump(yes if condition.value else no)
            return
        if isinstance(condition, Binary) and condition.operator in ("==", "!=") and is_zero(condition.right):
            producer = self.producer(condition.left)
            if isinstance(producer, Input) and producer.source:
                yes, no = (yes, no) if condition.operator == "!=" else (no, yes)
                condition = Choice(producer.source)
                self._code.pop()
                self._exits.pop()
                self.here = Label()
        self.end(Branch(condition), position)
        self._exits[-1] = (yes, no)

    def guard(self, bad: Expression, fault: Fail | Stop, position: Position) -> None:
        failing, fine = Label(), Label()
        self._straight = False  # What it tests is used again, so an input may not become a `Choice`.
        self.branch(bad, failing, fine, position)
        self.place(failing)
        self.end(fault, position)
        self.place(fine)

    def finish(self) -> None:
        """Stores the commands that can be reached, the entry first and the others in order of emission."""
        for command, (onward, otherwise) in zip(self._code, self._exits, strict=True):
            command.next = onward.resolve()
            if isinstance(command, Branch) and otherwise is not None:
                command.otherwise = otherwise.resolve()
        entry = self._entry.resolve()
        reached, waiting = {entry}, [entry]
        while waiting:
            for successor in self._code[waiting.pop()].successors():
                if successor not in reached:
                    reached.add(successor)
                    waiting.append(successor)
        order = [entry, *sorted(reached - {entry})]
        numbers = {old: new for new, old in enumerate(order)}
        self.function.code = [self._code[old] for old in order]
        for command in self.function.code:
            command.next = numbers.get(command.next, -1)
            if isinstance(command, Branch):
                command.otherwise = numbers[command.otherwise]


def is_zero(value: Expression) -> bool:
    return isinstance(value, Constant) and value.value == 0


def binary(operator: str, left: Expression, right: Expression, type: Type) -> Expression:
    """The operation, with constants folded."""
    if isinstance(right, Constant):
        bad_shift = operator in ("<<", ">>") and not 0 <= right.value < 8 * type.size
        if isinstance(left, Constant) and not bad_shift and (right.value or operator not in ("/", "%")):
            return Constant(type.wrap(compute(operator, left.value, right.value)), type)
        if right.value == (1 if operator == "*" else 0) and operator in ("+", "-", "*"):
            return left if left.type.kind == type.kind else Cast(left, type)
    return Binary(operator, left, right, type)


def cast(value: Expression, type: Type) -> Expression:
    """One pointer type is as good as another, so no cast between them is kept."""
    old = value.type
    if isinstance(value, Constant):
        return Constant(type.wrap(value.value), type)
    same = old.kind == type.kind and old.lowest == type.lowest and old.highest == type.highest
    return value if same else Cast(value, type)


def is_true(value: Expression) -> Expression:
    if isinstance(value, Binary) and value.compares:
        return value
    return binary("!=", value, Constant(0, value.type), INT)
