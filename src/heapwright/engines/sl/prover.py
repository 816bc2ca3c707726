"""The way into `sl`: separation logic with predicates that are inferred as the program builds its heap.

`rules.py` says what a predicate is, `folding.py` and `unfolding.py` move cells into and out of one, and
`analysis.py` makes that a domain. After an alarm, the functions that it may depend on get a finer precision.
"""

from __future__ import annotations

from heapwright.analysis.refinement import Refinement
from heapwright.analysis.task import Alarm, Task, all_cut_off
from heapwright.budget import Budget
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.local_precision import LocalRefinement
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.strategy import MOST_NODES, Strategy, precisions_for_main
from heapwright.engines.sl.survey import Survey
from heapwright.result import GaveUp, Result


class Prover:
    def __init__(self, task: Task) -> None:
        if task.annotations is None:
            strategy = _MainStrategy(task, Survey(task.program))
            self.refinement, self.run = strategy.refinement, strategy.prove
        else:
            from heapwright.engines.sl.contracts.prover import ContractStrategy

            self.run = ContractStrategy(task, task.annotations).prove


class _MainStrategy(Strategy):
    def __init__(self, task: Task, survey: Survey) -> None:
        super().__init__(task, survey)
        precisions = precisions_for_main(task, survey)
        self.refinement = Refinement(self, precisions)
        self._local = LocalRefinement(task.program, precisions)

    def after_stop(
        self, precision: Precision, attempt: Attempt, stop: GaveUp, waiting: list[Precision]
    ) -> list[Precision]:
        if isinstance(stop, Alarm) and (finer := self._local.finer(precision, attempt.analysis.culprits)):
            return [finer, *waiting]
        return super().after_stop(precision, attempt, stop, waiting)

    def prove(self, budget: Budget) -> Result:
        analysis = self.refinement.run(budget).analysis
        if self.task.program.checks.is_competition:
            return self.proof(analysis)
        if analysis.cut is not None and not analysis.may_complete:
            return self.proof(analysis)._replace(verdict="failed", findings=(all_cut_off(analysis.cut),))
        return self.proof(analysis)._replace(assumptions=(MOST_NODES,) if analysis.whole.counted else ())
