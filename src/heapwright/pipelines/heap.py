"""Checks a heap program, whichever language it came from."""

from __future__ import annotations

from heapwright.analysis.task import Task
from heapwright.budget import UNLIMITED, Budget, OutOfSteps
from heapwright.forms.commands import Mark
from heapwright.forms.program import Program
from heapwright.options import Options
from heapwright.result import Position, Rejected, Result
from heapwright.verify.checks import checks_of, with_counts
from heapwright.verify.entry import check_entry
from heapwright.verify.provers import prover_for


def check_program(program: Program, options: Options, budget: Budget) -> Result:
    if options.emit == "heap":
        from heapwright.forms.listing import listing

        return Result("", "explored", notes=(listing(program),))
    _check_usage(program, options)
    if options.emit == "gps":
        options = options._replace(engine="graph")
    if _is_plain(program, options):
        result = check_entry(program, program.functions[program.entry], options, budget, True)
    else:
        from heapwright.pipelines.functions import check_functions

        checks = program.checks
        program.checks = checks._replace(termination=False)
        result = with_counts(program, check_functions(program, options, budget))
        if checks.termination:
            from heapwright.verify.variants import requiring_termination

            result = requiring_termination(program, result)
        program.checks = checks
    if result.findings:
        from heapwright.verify.enclosing import with_enclosing_functions

        result = result._replace(findings=with_enclosing_functions(program, result.findings))
    if options.pictures:
        result = result._replace(checks=checks_of(program, result))
    assumptions = tuple(dict.fromkeys((*program.assumptions, *result.assumptions)))
    has_proof = result.verdict == "proved" or any(part.verdict == "proved" for part in result.functions)
    return result._replace(assumptions=assumptions if has_proof else (), sources=tuple(program.sources))


def explore_program(program: Program, options: Options, budget: Budget) -> Result:
    """The abstract state space of one function, which an engine gives when the options name an `output`."""
    _check_usage(program, options)
    options = options._replace(engine="hrg" if options.engine == "auto" else options.engine)
    if options.engine in ("bounded", "vcgen"):
        raise Rejected(
            Position(program.file), f"{options.engine} has no state space to show; hrg has", "usage"
        )
    if _is_plain(program, options):
        task = Task(program, program.functions[program.entry], options)
    else:
        from heapwright.pipelines.functions import only_task

        task = only_task(program, options)
    prover = prover_for(options.engine, task._replace(options=options._replace(output=options.output or "-")))
    while True:
        try:
            result = prover.run(budget.share(UNLIMITED))
        except OutOfSteps:
            continue
        return result._replace(
            verdict="explored", functions=(), assumptions=(), sources=tuple(program.sources)
        )


def _check_usage(program: Program, options: Options) -> None:
    if options.function and options.function not in program.functions:
        raise Rejected(Position(program.file), f"there is no function `{options.function}`", "usage")
    if options.engine == "symex":
        raise Rejected(Position(program.file), "symex reads Viper; try --engine vcgen", "usage")


def _is_plain(program: Program, options: Options) -> bool:
    """Whether there is just a `main` to check, with no annotation."""
    if options.entry or options.function not in ("", program.entry) or options.engine == "vcgen":
        return False
    return (program.entry in program.functions and not program.annotations) and not any(
        function.annotations or any(isinstance(c, Mark) and c.annotations for c in function.code)
        for function in program.functions.values()
    )
