"""Applies each rule of Groove's own rule tests, and compares the results with the stored ones.

    python bench/groove_rules.py GROOVE/junit/rules

In each grammar there, the graph `RULE-N` is an input of the rule `RULE`, and the graphs `RULE-N-M` are all
its results, up to isomorphism. An input `RULE-NE` must give an error. Exits 1 if a test differs.

Where a stored result has the wrong node types, Groove's own test still passes. A typed test that agrees
only without them is therefore counted apart, as `untyped`, to be compared with a run of Groove.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

from heapwright.budget import Budget
from heapwright.engines.graph.control import Control, State
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import Grammar, call
from heapwright.frontends.gps import gxl, settings
from heapwright.graphs.canonical import canonical
from heapwright.graphs.graph import Graph, Symbols, label_of
from heapwright.result import Rejected


def grammar_of(start: Path, rule: str) -> Grammar:
    """With that rule alone, so that another one cannot get it rejected."""
    folder = start.parent
    chosen = settings.read(str(folder / "system.properties"))
    types = tuple(gxl.read(str(folder / f"{name}.gty")) for name in chosen.get("typeGraph", "").split())
    rules = {rule: settings.checked_rule(gxl.read(str(folder / f"{rule}.gpr")))}
    answers = settings.answers(str(folder), chosen)
    return Grammar(str(folder), rules, gxl.read(str(start)), chosen, {}, call(rule), types, answers)


def results(system: System, start: Path) -> tuple[list[Graph], list[Graph]]:
    """Ours, and the stored ones."""
    control = Control(system)
    moves = control.moves(State(control.places.start, system.start(), ()))
    stored = []
    for path in start.parent.glob(f"{start.stem}-[0-9]*.gst"):
        system.grammar = system.grammar._replace(start=gxl.read(str(path)))
        stored.append(system.start())
    return [move.target.graph for move in moves.found], stored


def untyped(graph: Graph, symbols: Symbols) -> Graph:
    return tuple(each for each in graph if not symbols.labels[label_of(each)].startswith("type:"))


def outcome(start: Path, rule: str) -> tuple[str, str]:
    budget = Budget(60)
    try:
        system = System(grammar_of(start, rule), budget)
        system.check()
        both = results(system, start)
    except Rejected as rejection:
        return "rejected", rejection.findings[0].message
    if start.stem.endswith("E"):
        return "differ", "an error was expected"
    ours, stored = [{canonical(graph, budget) for graph in graphs} for graphs in both]
    if ours == stored:
        return "agree", ""
    detail = f"{len(ours - stored)} results too many, {len(stored - ours)} missing"
    bare = [Counter(canonical(untyped(graph, system.symbols), budget) for graph in graphs) for graphs in both]
    return "untyped" if system.types and bare[0] == bare[1] else "differ", detail


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    counts: Counter[str] = Counter()
    for rule in sorted(parser.parse_args().folder.glob("*.gps/*.gpr")):
        for start in sorted(rule.parent.glob("*.gst")):
            if re.fullmatch(rf"{re.escape(rule.stem)}-[0-9]+E?", start.stem):
                kind, detail = outcome(start, rule.stem)
                counts[kind] += 1
                if detail:
                    print(f"{kind:8} {rule.parent.name}/{start.stem}: {detail}")
    print(
        f"{counts.total()} tests: "
        + ", ".join(f"{counts[k]} {k}" for k in ("agree", "untyped", "rejected", "differ"))
    )
    return 1 if counts["differ"] or not counts else 0


if __name__ == "__main__":
    sys.exit(main())
