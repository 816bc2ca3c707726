"""Regular models: protocols on words and trees, and process rewrite systems."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines import regular
from heapwright.frontends.rmc import read_model
from heapwright.options import Options
from heapwright.result import Position, Rejected, Result


def check(path: str, options: Options, budget: Budget) -> Result:
    if options.abstraction not in ("", "height", "predicate"):
        raise Rejected(Position(path), "the abstraction must be height or predicate", "usage")
    model = read_model(path, budget)
    engine = "forest" if model.on_trees else "words"
    if options.engine not in ("auto", engine):
        shape = "trees" if model.on_trees else "words"
        raise Rejected(Position(path), f"this model is on {shape}, so its engine is {engine}", "usage")
    return regular.check(model, options.abstraction, options.show_invariants, budget)
