"""Runs the analysis at growing precision, until no alarm is left."""

from __future__ import annotations

from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.concrete.memory import key_of
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.data import MOST_ORDERED
from heapwright.engines.sl.precision import Precision, Survey, ladder
from heapwright.engines.sl.spanning import Orientation, Reoriented
from heapwright.result import GaveUp, Result, Stats
from heapwright.shape.labels import labels_of
from heapwright.shape.task import Task


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._ladder = ladder(Survey(task.program), _ordered_keys(task), False)
        self._orientation = Orientation()
        self._analysis: Analysis | None = None

    def analysis(self, precision: Precision, budget: Budget) -> Analysis:
        return Analysis(self._task.program, budget.share(UNLIMITED), precision, self._orientation)

    def run(self, budget: Budget) -> Result:
        while True:
            analysis = self._analysis = self._analysis or self.analysis(self._ladder[0], budget)
            try:
                if not analysis.solve(budget.steps):
                    raise OutOfSteps("the step budget is spent")
                analysis.verify()
                return self._result(analysis)
            except Reoriented:
                self._analysis = None
            except (OutOfSteps, OutOfTime):
                raise
            except GaveUp as stop:
                self._analysis = None
                del self._ladder[0]
                if not self._ladder:
                    raise
                raise OutOfSteps("a finer abstraction is next") from stop

    def _result(self, analysis: Analysis) -> Result:
        return Result("", "proved", stats=Stats("sl", len(analysis.entries()), analysis.transitions))


def _ordered_keys(task: Task) -> list[int]:
    fields = (
        field
        for order in labels_of(task).orders
        for field in order.owner.scalars()
        if field.offset == order.key
    )
    return sorted({key_of(field.offset, field.type) for field in fields})[:MOST_ORDERED]
