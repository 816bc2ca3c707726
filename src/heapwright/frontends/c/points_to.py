"""Which blocks each register of a whole program may point into (Andersen, 1994).

A block stands for a global, or for all that one command allocates; its fields are not told apart. Numbers are
followed like pointers, since one may hold an address or a byte of it. A set of blocks is a bit mask.
"""

from __future__ import annotations

from collections.abc import Callable

from heapwright.forms.commands import STACK, Allocate, Bulk, Call, Command, Intrinsic, Load, Return, Store
from heapwright.forms.expressions import Binary, Constant, Expression, Global, Register
from heapwright.forms.flow import recursive_functions
from heapwright.forms.program import Function, Program
from heapwright.forms.types import POINTER


class PointsTo:
    def __init__(self, program: Program, callees: Callable[[Call], list[Function]]) -> None:
        self._callees = callees
        self._bits: dict[Global | Command, int] = {}
        self._values: dict[
            Register | Function | int, int
        ] = {}  #: a function's is its result; a bit's, its content
        self._has_grown = True
        self._recursive = recursive_functions(program)
        functions = [program.initialiser, *program.functions.values()]
        while self._has_grown:
            self._has_grown = False
            for function in functions:
                for command in function.code:
                    self._apply(function, command)

    def of(self, value: Expression) -> int:
        if isinstance(value, Register):
            return self._values.get(value, 0)
        if isinstance(value, Global):
            return self._bit(value)
        parts, blocks = value.operands(), 0
        if (
            isinstance(value, Binary)
            and value.left.type.kind == POINTER
            and not isinstance(value.left, Constant)
        ):
            parts = parts[: int(not value.compares)]
        for part in parts:
            blocks |= self.of(part)
        return blocks

    def frame(self, function: Function) -> int:
        """The blocks that exist only during a call of the function, and so are no caller's."""
        if function.name in self._recursive:
            return 0
        return sum(self._bit(c) for c in function.code if isinstance(c, Allocate) and c.storage == STACK)

    def _bit(self, block: Global | Command) -> int:
        return self._bits.setdefault(block, 1 << len(self._bits))

    def _add(self, holder: Register | Function | int | None, blocks: int) -> None:
        if holder is not None and blocks & ~self._values.get(holder, 0):
            self._values[holder] = self._values.get(holder, 0) | blocks
            self._has_grown = True

    def _load(self, address: Expression) -> int:
        blocks = 0
        for bit in _bits(self.of(address)):
            blocks |= self._values.get(bit, 0)
        return blocks

    def _store(self, address: Expression, blocks: int) -> None:
        for bit in _bits(self.of(address)) if blocks else ():
            self._add(bit, blocks)

    def _apply(self, function: Function, command: Command) -> None:
        if isinstance(command, Load):
            self._add(command.target, self._load(command.address))
        elif isinstance(command, Store):
            self._store(command.address, self.of(command.value))
        elif isinstance(command, Call):
            for callee in self._callees(command):
                self._add(command.target, self._values.get(callee, 0))
                for parameter, argument in zip(callee.parameters, command.arguments, strict=False):
                    self._add(parameter, self.of(argument))
        elif isinstance(command, Return) and command.value is not None:
            self._add(function, self.of(command.value))
        elif isinstance(command, Allocate):
            self._add(command.target, self._bit(command))
        elif isinstance(command, Bulk | Intrinsic) and command.operation in ("copy", "move", "replace"):
            self._store(command.arguments[0], self._load(command.arguments[1]))
            self._add(command.target, self.of(command.arguments[0]))
        elif (
            isinstance(command, Intrinsic)
            and command.target is not None
            and command.target.type.kind == POINTER
        ):
            self._add(command.target, self._bit(command) | self._of_all(command.arguments))
            self._add(self._bit(command), self._bit(command))  # An array of strings is one block with them.
        elif command.target is not None:
            self._add(command.target, self._of_all(command.reads()))

    def _of_all(self, values: list[Expression]) -> int:
        blocks = 0
        for value in values:
            blocks |= self.of(value)
        return blocks


def _bits(mask: int) -> list[int]:
    found = []
    while mask:
        found.append(mask & -mask)
        mask &= mask - 1
    return found
