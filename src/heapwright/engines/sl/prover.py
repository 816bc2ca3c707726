"""Runs the analysis at growing precision, until no alarm is left."""

from __future__ import annotations

from heapwright.analysis.task import Alarm, Refining, Task, all_cut_off
from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.contracts.labels import labels_of
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.data import MOST_ORDERED
from heapwright.engines.sl.precision import Precision, Survey, ladder
from heapwright.engines.sl.spanning import Orientation, Reoriented
from heapwright.engines.sl.summaries import worth_summarising
from heapwright.result import GaveUp, Result, Stats
from heapwright.semantics.memory import key_of


class Prover:
    def __init__(self, task: Task) -> None:
        if task.annotations is None:
            self._ascent = Ascent(task, _precisions(task))
        else:
            from heapwright.engines.sl.contracts.prover import ContractAscent

            self._ascent = ContractAscent(task, task.annotations)

    def run(self, budget: Budget) -> Result:
        return self._ascent.run(budget)


class Ascent:
    def __init__(self, task: Task, precisions: list[Precision]) -> None:
        self.task = task
        self.ladder = precisions
        self.orientation = Orientation(precisions[0].survey.loads)
        self._analyses: dict[Precision, Analysis] = {}
        self.runs = 0
        self._has_alarmed = False

    def analysis(self, precision: Precision, budget: Budget) -> Analysis:
        return Analysis(self.task.program, budget.share(UNLIMITED), precision, self.orientation)

    def run(self, budget: Budget) -> Result:
        """A precision that uses up its steps shares the next ones with the precision after it."""
        steps, self.runs = budget.steps, self.runs + 1
        place = 0
        while steps > 0 and place < min(len(self.ladder), 1 + (self.runs > 2)):
            precision = self.ladder[place]
            analysis = self._analyses.get(precision) or self.analysis(precision, budget)
            self._analyses[precision] = analysis
            before = analysis.budget.steps
            try:
                if analysis.solve(steps if place == 0 and self.runs <= 2 else budget.steps // 2):
                    analysis.verify()
                    return self.result(analysis)
                place += 1
            except Reoriented:
                self._analyses.clear()
            except OutOfTime:
                raise
            except GaveUp as stop:
                self._has_alarmed |= isinstance(stop, Alarm)
                del self._analyses[precision], self.ladder[place]
                if not self.ladder:
                    raise
            steps -= before - analysis.budget.steps
        raise (Refining if self._has_alarmed else OutOfSteps)("the step budget is spent")

    def result(self, analysis: Analysis) -> Result:
        result = Result("", "proved", stats=Stats("sl", len(analysis.entries()), analysis.transitions))
        options, checks = self.task.options, self.task.program.checks
        if not checks.is_competition and self.task.obligation is None:
            if analysis.cut is not None and not analysis.may_complete:
                return result._replace(verdict="failed", findings=(all_cut_off(analysis.cut),))
            if analysis.precision.counted:
                result = result._replace(assumptions=("no structure has more than 2^29 nodes",))
        if options.show_invariants or options.pictures:
            from heapwright.engines.sl.formulas import invariants

            found, definitions = invariants(analysis, options.pictures)
            result = result._replace(invariants=found, notes=definitions)
        return result


def _precisions(task: Task) -> list[Precision]:
    """A large program is tried with summaries at each precision, and only then with every call inlined."""
    survey, ordered = Survey(task.program), ordered_keys(task)
    summarised = set() if task.program.checks.cleanup else worth_summarising(task.program)
    modular = ladder(survey, ordered, False, False) if summarised else []
    for precision in modular:
        precision.summarised = summarised
    return modular + ladder(survey, ordered, False, False)


def ordered_keys(task: Task) -> list[int]:
    fields = (
        field
        for order in labels_of(task).orders
        for field in order.owner.scalars()
        if field.offset == order.key
    )
    return sorted({key_of(field.offset, field.type) for field in fields})[:MOST_ORDERED]
