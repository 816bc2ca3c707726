"""Finds an input on which a function breaks its annotations.

Loops are unrolled and callees inlined, arrays are kept short, and each candidate model of Z3 is run.
"""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.budget import OutOfSteps, OutOfTime
from heapwright.engines.vcgen.c.context import Context
from heapwright.engines.vcgen.c.loops import Plan
from heapwright.engines.vcgen.c.obligations import ENDLESS, LEAKS, UNMODELLED, Obligation
from heapwright.engines.vcgen.c.strategy import DEEP
from heapwright.engines.vcgen.c.testing.inputs import Inputs
from heapwright.engines.vcgen.c.testing.monitor import Monitor
from heapwright.engines.vcgen.c.testing.outcomes import Outcomes
from heapwright.engines.vcgen.c.translation import Translation
from heapwright.engines.vcgen.c.triggers import show
from heapwright.engines.vcgen.prover import Attempt
from heapwright.forms.program import Function
from heapwright.result import Finding, GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible
from heapwright.smt.sexpr import integer

_TRANSLATION_STEPS = 1500
_REPLAY_STEPS = 200_000
_QUERY_WORK = 400_000
_MOST_SUSPECTS = 3


def refute(
    function: Function, context: Context, suspects: list[Obligation], lengths: tuple[int, ...]
) -> tuple[str, Finding] | None:
    """The clause that is broken, and how. With no suspects, it looks only for a run that never ends."""
    structure, budget = context.structure, context.budget
    outcomes = Outcomes(structure.specification, structure.program, budget)
    for length in lengths:
        try:
            plan = Plan(depth=length if suspects else 2 * length)
            translation = Translation(
                context.theory, structure, function, plan, budget.share(_TRANSLATION_STEPS)
            )
        except OutOfSteps:
            break
        inputs = Inputs(translation, length)
        for numbers in _candidates(translation, inputs, context, suspects):
            try:
                monitor = Monitor(function, structure, outcomes, budget.share(_REPLAY_STEPS))
                described = inputs.install(numbers, monitor.state, monitor.machine.names)
                broken = monitor.run()
            except OutOfTime:
                raise
            except (GaveUp, Infeasible, Fault):
                continue
            if broken is not None:
                return broken.part, broken.finding._replace(
                    notes=(f"input: {', '.join(described) or 'none'}",)
                )
    return None


def _candidates(
    translation: Translation, inputs: Inputs, context: Context, suspects: list[Obligation]
) -> Iterator[list[int]]:
    origins = translation.procedure.origins
    limits = [show(limit) for limit in inputs.limits()]
    prover = context.strategy.prover(translation.procedure, [*map(show, inputs.observed), *limits])
    resolved = [prover.observed.pop() for _ in limits][::-1]
    testable = [
        number
        for number in prover.assertions
        if origins[number].id != UNMODELLED or origins[number].part == LEAKS
    ]
    keys = list(dict.fromkeys(suspect.key for suspect in suspects))[:_MOST_SUSPECTS]
    # A candidate may break a clause that no run can test, so each suspect also gets a query of its own.
    groups = [[n for n in testable if origins[n].key == key] for key in keys]
    groups.append(
        [n for n in testable if origins[n].key not in keys and (suspects or origins[n].id == ENDLESS)]
    )
    for limit in resolved:
        with prover:
            attempt = Attempt(_QUERY_WORK, DEEP, f"(assert {limit})")
            models = [prover.witness(group, attempt) for group in groups if group]
        yield from ([integer(value) for value in model] for model in models if model is not None)
