"""Keeps `errno`, but only in a program that reads it, so that no other has more states for it.

A model's `__set_errno(code)` is at first a mere assignment to a register. When the whole program is lowered,
`connect` adds a store after each of them, and after each allocation that fails.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from heapwright.forms.commands import Allocate, Assign, Branch, Command, Store
from heapwright.forms.expressions import Binary, Choice, Constant, Expression, Global
from heapwright.forms.types import INT, Type

if TYPE_CHECKING:
    from heapwright.forms.program import Function, Program
    from heapwright.frontends.builder import Builder
    from heapwright.result import Position

ENOMEM = 12
_KEPT = "a library call that succeeds leaves `errno` as it was"


class ErrorNumber:
    def __init__(self) -> None:
        self._variable: Global | None = None
        self._assignments: dict[Command, bool] = {}  # each with whether it is sure to happen

    @property
    def is_read(self) -> bool:
        return self._variable is not None

    def address(self, new_global: Callable[[Type], Global]) -> Global:
        if self._variable is None:
            self._variable = new_global(INT)
            self._variable.name = "errno"
        return self._variable

    def assign(self, lowering: Builder, code: Expression, is_sure: bool, position: Position) -> None:
        self._assignments[lowering.emit(Assign(lowering.temporary(INT), code), position)] = is_sure

    def connect(self, program: Program, functions: list[Function]) -> None:
        if self._variable is None:
            return
        for function in functions:
            for command in function.code.copy():
                if self._connect(function.code, command, self._variable) and _KEPT not in program.assumptions:
                    program.assumptions.append(_KEPT)

    def _connect(self, code: list[Command], command: Command, errno: Global) -> bool:
        """Tells whether the command may set `errno`."""
        target = command.target
        if target is not None and command in self._assignments:
            if not self._assignments[command]:
                command = _insert(code, command, Branch(Choice("unusual errno")))
            _insert(code, command, Store(errno, 0, INT, target))
        elif target is not None and isinstance(command, Allocate) and command.may_fail:
            test = _insert(code, command, Branch(Binary("==", target, Constant(0, target.type), INT)))
            _insert(code, test, Store(errno, 0, INT, Constant(ENOMEM, INT)))
        else:
            return False
        return True


def _insert(code: list[Command], before: Command, command: Command) -> Command:
    if isinstance(command, Branch):
        command.otherwise = before.next
    command.position, command.next, before.next = before.position, before.next, len(code)
    code.append(command)
    return command
