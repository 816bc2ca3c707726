"""The right side of a sequent is always one atom: a formula is given a predicate of its own."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.engines.sl.entailment.chart import Chart, Fact, Rule


class Goal(NamedTuple):
    symbols: tuple[str, ...]  #: the predicates that are worth folding
    cases: list[Rule]  #: the goal's definition, if it is matched from the top only, never folded
    framed: bool = False  #: atoms of the left side may be left over

    def match(self, chart: Chart) -> Fact | None:
        """The match that assumes least, and of those the one that takes most of the left side."""
        best = self._best(chart)
        if best is None or best.assumed:
            chart.assume()
            best = self._best(chart)
        return best

    def _best(self, chart: Chart) -> Fact | None:
        matches = chart.matches(chart.left.clause.head, self.cases)
        fitting = [fact for fact in matches if self.framed or fact.mask == chart.whole]
        return min(fitting, key=lambda fact: (len(fact.assumed), -fact.mask.bit_count()), default=None)
