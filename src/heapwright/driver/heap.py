"""Checks a heap program, whichever language it came from."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.driver.portfolio import Portfolio
from heapwright.forms.program import Program
from heapwright.options import Options
from heapwright.result import GaveUp, Position, Rejected, Result
from heapwright.shape.task import Task

PARTIAL_CORRECTNESS = "termination is not checked"


def check_program(program: Program, options: Options, budget: Budget) -> Result:
    if options.emit == "heap":
        from heapwright.forms.listing import listing

        return Result("", "explored", notes=(listing(program),))
    if options.function and options.function not in program.functions:
        raise Rejected(Position(program.file), f"there is no function `{options.function}`", "usage")
    result = _check_entry(program, options, budget)
    assumptions = tuple(dict.fromkeys((*program.assumptions, *result.assumptions)))
    return result._replace(
        assumptions=assumptions if result.verdict == "proved" else (), sources=tuple(program.sources)
    )


def _check_entry(program: Program, options: Options, budget: Budget) -> Result:
    if program.entry not in program.functions:
        raise GaveUp(f"there is no `{program.entry}`")
    portfolio = Portfolio(Task(program, program.functions[program.entry], options), budget)
    result = portfolio.settle()
    if portfolio.counterexample is not None and options.reproducer:
        from heapwright.report.reproducer import reproducer

        text, caveats = reproducer(program, portfolio.counterexample, options)
        result = result._replace(artefacts=((options.reproducer, text),), notes=caveats)
    return result._replace(assumptions=(*result.assumptions, PARTIAL_CORRECTNESS))
