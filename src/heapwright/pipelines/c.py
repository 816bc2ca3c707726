"""C."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.forms.commands import Unmodelled
from heapwright.forms.program import Program
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.heap import check_program, explore_program
from heapwright.processes import stack_blamed_on
from heapwright.result import GaveUp, Result


def check(path: str, options: Options, budget: Budget) -> Result:
    program = _read(path, options)
    has_task = options.function or options.entry or options.emit or program.annotations
    if not has_task and not any(function.code for function in program.functions.values()):
        for command in program.initialiser.code:
            if isinstance(command, Unmodelled):
                raise GaveUp(command.reason, command.position)
        note = "the file holds only declarations and data, so it has nothing to check"
        return Result(path, "proved", notes=(note,), sources=tuple(program.sources))
    return check_program(program, options, budget)


def explore(path: str, options: Options, budget: Budget) -> Result:
    return explore_program(_read(path, options), options, budget)


def _read(path: str, options: Options) -> Program:
    with stack_blamed_on(path):
        return read(path, options)
