"""Spells the simple primitives of the C library's models out as plain commands.

The shared interpreter takes `strnlen` in one step. An engine with steps of its own gets the loop instead:

    count = 0; while (count != most && text[count] != 0) count++;

Each expansion has every fault and every result that the primitive has.
"""

from __future__ import annotations

from heapwright.analysis.relevance import placed_as
from heapwright.forms.commands import Assign, Branch, Bulk, Command, Input, Intrinsic, Load, Stop, Unmodelled
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, Register
from heapwright.forms.types import INT, Type
from heapwright.semantics.strings import CHAR

EXPANDED = ("length", "terminated", "readable", "writable", "overlap", "between", "pin", "bounded")


def expanded(command: Intrinsic, registers: list[Register], start: int) -> list[Command]:
    """The first command takes the place of the primitive, and the others follow the index `start`."""
    writer = _Writer(command, registers, start)
    arguments = [writer.copy(argument) for argument in command.arguments]
    operation = command.operation
    if operation in ("length", "terminated"):
        writer.length(*arguments)
    elif operation == "readable":
        writer.readable(*arguments)
    elif operation == "writable":
        writer.add(Bulk("move", [arguments[0], arguments[0], arguments[1]]))
        writer.finish(None)
    elif operation == "overlap":
        writer.overlap(*arguments)
    elif operation == "between":
        writer.between(*arguments)
    else:
        writer.finish(arguments[0])
    return writer.code


class _Writer:
    """Each command goes on to the one after it, unless it is told otherwise."""

    def __init__(self, origin: Intrinsic, registers: list[Register], start: int) -> None:
        self.code: list[Command] = []
        self._origin = origin
        self._registers = registers
        self._start = start

    def here(self) -> int:
        return self._start + len(self.code)

    def add(self, command: Command) -> Command:
        self.code.append(placed_as(self._origin, command))
        command.next = -1 if isinstance(command, Stop | Unmodelled) else self.here()
        return command

    def temporary(self, type: Type) -> Register:
        self._registers.append(Register(len(self._registers), "", type))
        return self._registers[-1]

    def copy(self, value: Expression) -> Register:
        register = self.temporary(value.type)
        self.add(Assign(register, value))
        return register

    def only_if(self, operator: str, left: Expression, right: Expression | int) -> Branch:
        """`land` says where the run goes if the test fails."""
        other = Constant(right, left.type) if isinstance(right, int) else right
        branch = Branch(Binary(operator, left, other, INT))
        self.add(branch)
        return branch

    def land(self, *branches: Branch) -> None:
        for branch in branches:
            branch.otherwise = self.here()

    def byte_at(self, address: Register, index: Expression, offset: int = 0) -> Register:
        byte = self.temporary(CHAR)
        self.add(Load(byte, Binary("+", address, index, address.type), offset, CHAR))
        return byte

    def count_on(self, count: Register, head: int) -> None:
        self.add(Assign(count, Binary("+", count, Constant(1, count.type), count.type))).next = head

    def finish(self, result: Expression | None) -> None:
        target = self._origin.target or self.temporary(INT)
        value = Constant(0, target.type) if result is None else Cast(result, target.type)
        self.add(Assign(target, value)).next = self._origin.next

    def length(self, text: Register, most: Register) -> None:
        count = self.copy(Constant(0, most.type))
        head = self.here()
        ends = [self.only_if("!=", count, most), self.only_if("!=", self.byte_at(text, count), 0)]
        self.count_on(count, head)
        self.land(*ends)
        self.finish(count)

    def readable(self, start: Register, size: Register) -> None:
        """A block has no gaps, so the ends of the range will do, unless its size wraps round."""
        is_empty, is_vast = self.only_if("!=", size, 0), self.only_if("<=", size, size.type.highest // 2)
        self.byte_at(start, Constant(0, size.type))
        self.byte_at(start, size, -1)
        self.land(is_empty)
        self.finish(None)
        self.land(is_vast)
        self.add(Unmodelled("a range that is larger than any block is not modelled"))

    def overlap(self, one: Register, size: Register, other: Register, other_size: Register) -> None:
        """Two ranges share a byte if one of them starts inside the other."""
        empty = [self.only_if("!=", size, 0), self.only_if("!=", other_size, 0)]
        hits = []
        for outer, length, inner in ((one, size, other), (other, other_size, one)):
            count = self.copy(Constant(0, length.type))
            head = self.here()
            end = self.only_if("!=", count, length)
            hits.append(self.only_if("!=", Binary("+", outer, count, outer.type), inner))
            self.count_on(count, head)
            self.land(end)
        self.land(*empty)
        self.finish(None)
        self.land(*hits)
        self.finish(Constant(1, INT))

    def between(self, low: Register, high: Register) -> None:
        number = self.temporary(low.type)
        self.add(Input(number, self._origin.source))
        outside = [self.only_if(">=", number, low), self.only_if("<=", number, high)]
        self.finish(number)
        self.land(*outside)
        self.add(Stop("assume"))
