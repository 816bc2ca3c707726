"""Keeps `errno`, but only in a program that reads it, so that no other has more states for it.

A model's `__set_errno(code)` is at first a mere assignment to a register. When the whole program is lowered,
`connect` adds a store after each of them, and after each allocation that fails.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.forms.commands import Allocate, Assign, Branch, Command, Store
from heapwright.forms.expressions import Binary, Constant, Expression, Global
from heapwright.forms.types import INT

if TYPE_CHECKING:
    from heapwright.forms.program import Program
    from heapwright.frontends.c.invocation import Invocation
    from heapwright.result import Position

_ENOMEM = 12


class ErrorNumber:
    def __init__(self) -> None:
        self._variable: Global | None = None
        self._assignments: set[Command] = set()

    def address(self, lowering: Invocation) -> Global:
        if self._variable is None:
            self._variable = lowering.linker.anonymous(INT)
            self._variable.name = "errno"
        return self._variable

    def assign(self, lowering: Invocation, code: Expression, position: Position) -> None:
        self._assignments.add(lowering.emit(Assign(lowering.temporary(INT), code), position))

    def connect(self, program: Program) -> None:
        if self._variable is None:
            return
        for function in program.functions.values():
            for command in function.code.copy():
                if command.target is None:
                    continue
                if command in self._assignments:
                    _insert(function.code, command, Store(self._variable, 0, INT, command.target))
                elif isinstance(command, Allocate) and command.may_fail:
                    test = Branch(Binary("==", command.target, Constant(0, command.target.type), INT))
                    test.otherwise = command.next
                    _insert(function.code, command, test)
                    _insert(function.code, test, Store(self._variable, 0, INT, Constant(_ENOMEM, INT)))


def _insert(code: list[Command], before: Command, command: Command) -> None:
    command.position, command.next, before.next = before.position, before.next, len(code)
    code.append(command)
