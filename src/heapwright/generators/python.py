"""Translates a proved C function over one array of integers to a Python function.

Calls are inlined, the graph is turned back into loops and conditionals, and every check that the
proof has made needless is left out.
"""

from __future__ import annotations

from typing import Any

from heapwright.engines.vcgen.c.control import Loops
from heapwright.forms import commands
from heapwright.forms.commands import Branch, Command, Mark
from heapwright.forms.expressions import (
    Binary,
    Cast,
    Constant,
    Expression,
    FunctionAddress,
    Register,
    compute,
)
from heapwright.forms.program import Function, Program
from heapwright.forms.types import INTEGER, POINTER
from heapwright.result import GaveUp

_MOST_COMMANDS = 20_000
_NOWHERE = -1

#: The Python text for each register of one activation.
Names = dict[Register, str]


def _line(text: str, next: int) -> Mark:
    """A Python statement, as a mark's label. One without a successor returns."""
    line = Mark(text)
    line.next = next
    return line


def translate(function: Function, program: Program) -> Any:
    """A function of the array, n and k."""
    graph = _Inliner(program)
    graph.inline(function, ["a", "n", "k"], None, ())
    flat = Function(function.name, function.position, function.result)
    flat.code = graph.code
    lines = _Structurer(flat, graph.tests).block(0, _NOWHERE, None)
    namespace = {"compute": compute}
    exec("\n".join(["def step(a, n, k):", *_indented(lines)]), namespace)
    return namespace["step"]


class _Inliner:
    def __init__(self, program: Program) -> None:
        self.code: list[Command] = []
        self.tests: dict[Command, str] = {}
        self._program = program

    def inline(
        self,
        function: Function,
        arguments: list[str],
        back: tuple[str, int] | None,
        callers: tuple[Function, ...],
    ) -> int:
        """Appends the function's code, and gives its entry. `back` is where its result and control go."""
        if not function.code or function in callers or len(self.code) > _MOST_COMMANDS:
            raise GaveUp(f"`{function.name}` cannot be run: it has no body, is recursive or is too long")
        entry, start = len(self.code), len(self.code) + 1
        names = {register: f"v{start}_{register.index}" for register in function.registers}
        written, copies = {command.target for command in function.code}, []
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            if parameter not in written and argument.isidentifier() | argument.isdigit():
                names[parameter] = argument
            else:
                copies.append(f"{names[parameter]} = {argument}")
        self.code += [_line("; ".join(copies), start), *function.code]
        for index, command in enumerate(function.code, start):
            try:
                self.code[index] = self._command(function, command, start, names, back, callers)
            except GaveUp as stop:
                raise GaveUp(str(stop), command.position) from None
        return entry

    def _command(
        self,
        function: Function,
        command: Command,
        start: int,
        names: Names,
        back: tuple[str, int] | None,
        callers: tuple[Function, ...],
    ) -> Command:
        target, following = names[command.target] if command.target else "_", start + command.next
        if isinstance(command, Branch):
            safe = [n for n in command.successors() if not isinstance(function.code[n], commands.Fail)]
            if len(safe) == 1:
                return _line("", start + safe[0])
            branch = Branch(command.condition)
            branch.next, branch.otherwise = following, start + command.otherwise
            self.tests[branch] = _test(command.condition, names)
            return branch
        if isinstance(command, commands.Return):
            value = _expression(command.value, names) if command.value else "None"
            if back is None:
                return _line(f"return {value}", _NOWHERE)
            return _line(f"{back[0]} = {value}" if command.value else "", back[1])
        if isinstance(command, commands.Call) and isinstance(command.callee, FunctionAddress):
            callee = self._program.functions[command.callee.name]
            arguments = [_expression(argument, names) for argument in command.arguments]
            return _line("", self.inline(callee, arguments, (target, following), (*callers, function)))
        if isinstance(command, commands.Fail):
            return _line("raise AssertionError", _NOWHERE)
        return _line(_statement(command, target, names), following)


def _statement(command: Command, target: str, names: Names) -> str:
    if isinstance(command, commands.Assign):
        return f"{target} = {_expression(command.value, names)}"
    if isinstance(command, commands.Load):
        return f"{target} = {_cell(command, names)}"
    if isinstance(command, commands.Store):
        return f"{_cell(command, names)} = {_number(command.value, names)}"
    if not isinstance(command, Mark | commands.Release):
        raise GaveUp("a generator can only be run if it keeps to integers and one array")
    return ""


def _cell(access: commands.Access, names: Names) -> str:
    base, size = access.address, access.type.size
    index = [str(access.offset // size)] if access.offset else []
    distance = base.right if isinstance(base, Binary) else None
    if isinstance(base, Binary) and isinstance(distance, Constant):
        base, index = base.left, [*index, str(distance.value // size)]
    elif isinstance(base, Binary) and isinstance(distance, Binary) and _is_scaled(distance, size):
        base, index = base.left, [*index, _expression(distance.left, names)]
    if not isinstance(base, Register) or access.type.kind != INTEGER:
        raise GaveUp("a generator can only be run if it reaches its array as `a[i]`")
    return f"{names[base]}[{' + '.join(index) or 0}]"


def _is_scaled(distance: Binary, size: int) -> bool:
    return distance.operator == "*" and isinstance(distance.right, Constant) and distance.right.value == size


def _test(condition: Expression, names: Names) -> str:
    if isinstance(condition, Binary) and isinstance(condition.right, Constant):
        is_plain = condition.operator == "!=" and condition.right.value == 0
        condition = condition.left if is_plain else condition
    return _expression(condition, names)


def _number(value: Expression, names: Names) -> str:
    """What goes into the array is no `bool`, which would print as a word."""
    return (
        f"+{_expression(value, names)}" if isinstance(value, Binary | Register) else _expression(value, names)
    )


def _expression(expression: Expression, names: Names) -> str:
    type = expression.type
    if isinstance(expression, Register):
        return names[expression]
    if isinstance(expression, Constant):
        return str(expression.value)
    if type.kind == POINTER or not isinstance(expression, Binary | Cast):
        raise GaveUp("a generator can only be run if it keeps to integers and one array")
    parts = [_expression(operand, names) for operand in expression.operands()]
    if isinstance(expression, Cast):
        source = expression.operand.type
        text, fits = parts[0], type.lowest <= source.lowest and source.highest <= type.highest
    elif expression.operator in ("/", "%"):
        text, fits = f"compute({expression.operator!r}, {parts[0]}, {parts[1]})", True
    else:
        text, fits = f"({parts[0]} {expression.operator} {parts[1]})", type.signed or expression.compares
    return text if fits else f"(({text} - {type.lowest}) % {type.highest - type.lowest + 1} + {type.lowest})"


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines or ["pass"]]


class _Structurer:
    """Code that two arms share follows their `if` where Python allows that, and is copied otherwise."""

    def __init__(self, function: Function, tests: dict[Command, str]) -> None:
        self._code = function.code
        self._tests = tests
        loops = Loops(function)
        self._bodies, self._rank = loops.bodies, loops.flow.rank
        self._size = 0

    def _exits(self, head: int) -> list[int]:
        body = self._bodies[head]
        return sorted({n for index in body for n in self._code[index].successors() if n not in body})

    def block(self, index: int, stop: int, head: int | None, is_start: bool = False) -> list[str]:
        """The code from `index` up to `stop`, inside the loop at `head`."""
        lines: list[str] = []
        while index != stop:
            self._size += 1
            if self._size > 10 * _MOST_COMMANDS:
                raise GaveUp("the generator branches too much to be run")
            command = self._code[index]
            if head is not None and index == head and not is_start:
                return [*lines, "continue"]
            if head is not None and index not in self._bodies[head]:
                exits = self._exits(head)
                return [*lines, *[f"exit{head} = {exits.index(index)}"] * (len(exits) > 1), "break"]
            if index in self._bodies and not is_start:
                lines += ["while True:", *_indented(self.block(index, _NOWHERE, index, True))]
                arms = self._exits(index)
                tests = [f"exit{index} == {number}" for number in range(len(arms))]
            elif isinstance(command, Mark):
                lines += [command.label] if command.label else []
                arms, tests = command.successors(), []
            else:
                arms, tests = command.successors(), [self._tests[command]]
            is_start = False
            if len(arms) > 1:
                join = self._join(arms, stop, head)
                for number, arm in enumerate(arms):
                    opening = (
                        "else:" if number == len(arms) - 1 else f"{'el' * (number > 0)}if {tests[number]}:"
                    )
                    lines += [opening, *_indented(self.block(arm, stop if join is None else join, head))]
                arms = [] if join is None else [join]
            if not arms:
                break
            [index] = arms
        return lines

    def _reached(self, start: int, stops: tuple[int, ...], head: int | None) -> set[int]:
        """What runs in this turn of the loop, from `start` up to the stops."""
        reached, pending = set(), [start]
        while pending:
            index = pending.pop()
            if index not in reached and (head is None or (index != head and index in self._bodies[head])):
                reached.add(index)
                if index not in stops:
                    pending += self._exits(index) if index in self._bodies else self._code[index].successors()
        return reached

    def _join(self, arms: list[int], stop: int, head: int | None) -> int | None:
        """The first place where two arms meet, unless some arm can get to `stop` without passing it."""
        reached = [self._reached(arm, (stop,), head) for arm in arms]
        shared = [index for index in set().union(*reached) if sum(index in part for part in reached) > 1]
        for join in sorted(shared, key=self._rank.__getitem__):
            if join == stop or not any(stop in self._reached(arm, (join, stop), head) for arm in arms):
                return join
        return None
