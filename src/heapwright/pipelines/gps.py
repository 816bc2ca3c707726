"""Groove's grammars."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.graph import checking
from heapwright.frontends.gps import reader
from heapwright.options import Options
from heapwright.result import Result


def explore(path: str, options: Options, budget: Budget) -> Result:
    return checking.explore(reader.read(path, options.start), budget, bool(options.output))


def check(path: str, options: Options, budget: Budget) -> Result:
    from heapwright.frontends.gps.formulas import parse

    texts = {"CTL": options.ctl, "LTL": options.ltl}
    formulas = {logic: parse(text, logic) for logic, text in texts.items() if text}
    return checking.check(reader.read(path, options.start), formulas, budget, options.pictures)
