"""Checks one function as a `main`, and writes the files that the options ask for about its fault."""

from __future__ import annotations

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.forms.program import Function, Program
from heapwright.options import Options
from heapwright.result import Result
from heapwright.verify.checks import with_functions
from heapwright.verify.portfolio import Portfolio
from heapwright.verify.provers import PARTIAL_CORRECTNESS, recursion_assumptions


def check_entry(
    program: Program, function: Function, options: Options, budget: Budget, lists_functions: bool = False
) -> Result:
    """With `lists_functions`, each function that it reaches gets a verdict, and names its open checks."""
    entry, task = program.entry, Task(program.started_at(function.name), function, options)
    portfolio = Portfolio(task, budget)
    portfolio.judges_checks = lists_functions and options.engine in ("auto", "sl")
    result = portfolio.settle()
    if lists_functions and result.verdict != "failed":
        audit = None if result.verdict == "proved" else portfolio.audit
        result = with_functions(task.program, result, None if audit is None else audit.doubts)
        if audit is not None:
            result = result._replace(assumptions=(*audit.assumptions, *recursion_assumptions(task)))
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
        text = violation_witness(program, found.finding, inputs, found.witness.cycle, options)
        result = result._replace(artefacts=(*result.artefacts, (options.witness, text)))
    if program.checks.termination:
        return result
    return result._replace(assumptions=(*result.assumptions, PARTIAL_CORRECTNESS))
