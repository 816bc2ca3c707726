"""Checks one function as a `main`, and writes the files that the options ask for about its fault."""

from __future__ import annotations

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.forms.program import Function, Program
from heapwright.options import Options
from heapwright.result import Result
from heapwright.verify.portfolio import PARTIAL_CORRECTNESS, Portfolio


def check_entry(program: Program, function: Function, options: Options, budget: Budget) -> Result:
    """Runs the function as a `main`."""
    entry, program.entry = program.entry, function.name
    try:
        portfolio = Portfolio(Task(program, function, options), budget)
        result = portfolio.settle()
    finally:
        program.entry = entry
    if portfolio.counterexample is not None and options.reproducer and program.language == "java":
        from heapwright.reproducers.java import java_test

        text, caveats = java_test(function, portfolio.counterexample, program.file, options)
        result = result._replace(artefacts=((options.reproducer, text),), notes=caveats)
    elif portfolio.counterexample is not None and options.reproducer:
        from heapwright.reproducers.c import reproducer

        driver = f"int main(void) {{ {function.name}(); }}\n" if function.name != entry else ""
        text, caveats = reproducer(program, portfolio.counterexample, options, driver)
        result = result._replace(artefacts=((options.reproducer, text),), notes=caveats)
    if (found := portfolio.counterexample) is not None and options.witness:
        from heapwright.report.witness import violation_witness

        inputs = list(zip(found.sources, found.witness.inputs, found.places, strict=True))
        text = violation_witness(program, found.finding, inputs, options)
        result = result._replace(artefacts=(*result.artefacts, (options.witness, text)))
    return result._replace(assumptions=(*result.assumptions, PARTIAL_CORRECTNESS))
