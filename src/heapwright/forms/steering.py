"""Finds the variables that can steer a run: a backward slice from every test, address and store.

In `int sum(int n, int total) { return n ? sum(n, total + n) : total; }`, `n` steers and `total` does not.
Two states that differ only in variables that do not steer go through the same commands.
"""

from __future__ import annotations

from functools import lru_cache

from heapwright.forms.commands import Access, Assign, Call, Command, Load, Return, Store
from heapwright.forms.expressions import Expression, FunctionAddress, Global, Register
from heapwright.forms.program import Function, Program
from heapwright.forms.types import INTEGER

#: A function stands for its result.
Variable = Register | Global | Function


@lru_cache(maxsize=2)
def steering(program: Program) -> set[Variable]:
    """Only a number can be left out, and a global only if its address is used for plain accesses alone."""
    sources: dict[Variable | None, list[Variable]] = {None: []}
    for function in (program.initialiser, *program.functions.values()):
        sources[None] += [register for register in function.registers if register.type.kind != INTEGER]
        for command in function.code:
            for target, values in _flows(program, function, command):
                sources.setdefault(target, []).extend(values)
    sources[None] += [variable for variable in program.globals if variable.content.kind != INTEGER]
    found, waiting = set(sources[None]), list(sources[None])
    for variable in waiting:
        new = set(sources.get(variable, ())) - found
        found |= new
        waiting += new
    return found


def _flows(
    program: Program, function: Function, command: Command
) -> list[tuple[Variable | None, list[Variable]]]:
    """Each variable that the command sets, with those that it is set from. None stands for the run itself."""
    if isinstance(command, Assign):
        return _into(command.target, command.value)
    if isinstance(command, Return) and command.value is not None:
        return _into(function, command.value)
    if isinstance(command, Access) and isinstance(command.address, Global):
        if isinstance(command, Store):
            return _into(command.address, command.value)
        if isinstance(command, Load):
            return [(command.target, [command.address])]
    if isinstance(command, Call) and isinstance(command.callee, FunctionAddress):
        callee = program.functions[command.callee.name]
        passed = zip(callee.parameters, command.arguments, strict=False)
        return [(command.target or callee, [callee]), *(flow for pair in passed for flow in _into(*pair))]
    flows = [flow for value in command.reads() for flow in _into(None, value)]
    return [*flows, (None, list(program.functions.values()))] if isinstance(command, Call) else flows


def _into(target: Variable | None, value: Expression) -> list[tuple[Variable | None, list[Variable]]]:
    """A global that is met as a value has had its address taken."""
    if isinstance(value, Register | Global):
        return [(target if isinstance(value, Register) else None, [value])]
    return [flow for operand in value.operands() for flow in _into(target, operand)]
