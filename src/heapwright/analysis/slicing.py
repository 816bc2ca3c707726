"""The part of a program that one task can run.

An engine draws its constants, structs and labels from all the code that it is given. On a slice, neither the
cost nor the outcome of one function's proof depends on the functions beside it.
"""

from __future__ import annotations

from collections.abc import Callable

from heapwright.analysis.task import Task
from heapwright.forms.commands import Command
from heapwright.forms.expressions import FunctionAddress, Register
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Function, Program


def sliced(task: Task) -> Task:
    whole = task.program
    part = whole.started_at(task.function.name)
    part.functions = {each.name: each for each in _mentioned(whole, task.function)}
    return task._replace(program=part)


def with_code(task: Task, code_of: Callable[[Function, list[Register]], list[Command]]) -> Task:
    """The task on other code. `code_of` may add to the registers. An unchanged function is shared."""

    def twin(function: Function) -> Function:
        registers = function.registers.copy()
        code = code_of(function, registers)
        if code == function.code:
            return function
        new = Function(function.name, function.position, function.result)
        new.parameters, new.registers, new.code = function.parameters, registers, code
        new.is_called, new.is_model, new.annotations = (
            function.is_called,
            function.is_model,
            function.annotations,
        )
        new.mentions = function.mentions
        return new

    whole = task.program
    part = whole.started_at(whole.entry)
    part.initialiser = twin(whole.initialiser)
    part.functions = {name: twin(function) for name, function in whole.functions.items()}
    return task._replace(program=part, function=part.functions[task.function.name])


def _mentioned(program: Program, entry: Function) -> list[Function]:
    """The entry, and each function that is called or has its address taken from there on."""
    found = [program.initialiser, entry]
    seen = set(found)
    for function in found:
        for command in function.code:
            for expression in expressions_of(command):
                if isinstance(expression, FunctionAddress) and program.functions[expression.name] not in seen:
                    found.append(program.functions[expression.name])
                    seen.add(found[-1])
    return found[1:]
