"""Formulas of WS1S and WS2S in MONA's syntax."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.monadic import decide
from heapwright.frontends.mona import read_problem
from heapwright.options import Options
from heapwright.result import Position, Rejected, Result


def check(path: str, options: Options, budget: Budget) -> Result:
    problem = read_problem(path, budget)
    logic, engine = ("WS2S", "forest") if problem.on_trees else ("WS1S", "words")
    if options.engine not in ("auto", engine):
        raise Rejected(Position(path), f"this formula is in {logic}, so its engine is {engine}", "usage")
    return decide(problem, budget)
