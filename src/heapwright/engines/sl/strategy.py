"""How `sl` takes part in the refinement loop, with contracts or without."""

from __future__ import annotations

from heapwright.analysis import refinement
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.contracts.labels import labels_of
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.data import MOST_ORDERED
from heapwright.engines.sl.precision import Precision, ladder
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.summaries import worth_summarising
from heapwright.engines.sl.survey import Survey
from heapwright.result import Result, Stats
from heapwright.semantics.memory import key_of


class Strategy(refinement.Strategy[Precision, Attempt]):
    def __init__(self, task: Task, survey: Survey) -> None:
        self.task = task
        self.orientation = Orientation(survey.loads)

    def attempt(self, precision: Precision, budget: Budget) -> Attempt:
        return Attempt(Analysis(self.task.program, budget, precision, self.orientation))

    def side_by_side(self, pauses: int) -> int:
        """A precision that keeps using up its steps shares them with the next."""
        return 1 if pauses < 2 else 2

    def proof(self, analysis: Analysis) -> Result:
        result = Result("", "proved", stats=Stats("sl", len(analysis.entries()), analysis.transitions))
        options = self.task.options
        if options.show_invariants or options.pictures:
            from heapwright.engines.sl.formulas import invariants

            found, definitions = invariants(analysis, options.pictures)
            result = result._replace(invariants=found, notes=definitions)
        return result


def precisions_for_main(task: Task, survey: Survey) -> list[Precision]:
    """A large program is tried with summaries at each precision, and only then with every call inlined."""
    ordered = ordered_keys(task)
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
