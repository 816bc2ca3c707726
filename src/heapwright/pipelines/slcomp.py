"""SL-COMP problems: `unsat` is `proved`, and `sat` is `refuted`, with a model."""

from __future__ import annotations

from heapwright.budget import Budget, OutOfTime
from heapwright.engines.sl.entailment.prover import Prover
from heapwright.frontends.slcomp.script import read_problem
from heapwright.options import Options
from heapwright.result import Finding, Result, Stats

_STATS = Stats("sl")


def check(path: str, options: Options, budget: Budget) -> Result:
    problem, position = read_problem(path)
    prover = Prover(problem.definitions)
    answers = []
    for left in problem.left:
        try:
            answer = prover.entails(left, problem.right, budget)
        except OutOfTime as stop:
            notes = tuple(prover.progress.explain()) if options.show_proof else ()
            return Result(path, "unknown", stats=_STATS, reason=str(stop), notes=notes)
        if answer.status == "invalid":
            message = "the entailment does not hold" if problem.right else "the formula has a model"
            finding = Finding("satisfiable", position, f"sat: {message}", notes=tuple(answer.explain()))
            return Result(path, "refuted", (finding,), stats=_STATS)
        answers.append(answer)
    stuck = [answer for answer in answers if answer.status == "unknown"]
    shown = (stuck or answers) if options.show_proof else []
    notes = tuple(line for answer in shown for line in answer.explain())
    if stuck:
        reason = "neither a proof nor a counter-model was found; --show-proof prints where the proof stuck"
        return Result(path, "unknown", stats=_STATS, reason=reason, notes=notes)
    return Result(path, "proved", stats=_STATS, notes=notes)
