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
from heapwright.engines.sl.precision import Precision, for_arrays
from heapwright.engines.sl.strategy import MOST_NODES, Strategy, precisions_for_main
from heapwright.engines.sl.survey import Survey
from heapwright.result import GaveUp, Result

#: In a program with arrays, the cheapest precision gives way to the one for them beyond so many states.
_FEW_STATES = 40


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
        self._local = LocalRefinement(task.program, precisions)
        self._for_arrays = for_arrays(survey, precisions[0].summarised) if survey.has_arrays() else []
        is_wide = (
            precisions[0].keeps_apart or precisions[0].joins_variables
        )  # Those for arrays would multiply.
        self._hurried = precisions[0] if survey.goes_through_arrays() and not is_wide else None
        self.refinement = Refinement(self, [precisions[0], *self._for_arrays[:1], *precisions[1:]])

    def attempt(self, precision: Precision, budget: Budget) -> Attempt:
        attempt = super().attempt(precision, budget)
        if precision is self._hurried:
            attempt.most_states = _FEW_STATES + len(self.task.program.functions)
        return attempt

    def after_stop(
        self, precision: Precision, attempt: Attempt, stop: GaveUp, waiting: list[Precision]
    ) -> list[Precision]:
        """The precision for arrays keeps its turn, since any other may follow an array cell by cell."""
        first = [each for each in waiting if each.has_segments]
        rest = [each for each in waiting if not each.has_segments]
        if attempt.is_cut_short():
            self._hurried = None
            return [*first, precision, *rest]
        if isinstance(stop, Alarm) and precision in self._for_arrays[:1]:
            return [*self._for_arrays[1:], *waiting]
        if isinstance(stop, Alarm) and (finer := self._local.finer(precision, attempt.analysis.culprits)):
            return [*first, finer, *rest]
        return super().after_stop(precision, attempt, stop, waiting)

    def prove(self, budget: Budget) -> Result:
        analysis = self.refinement.run(budget).analysis
        if self.task.program.checks.is_competition:
            return self.proof(analysis)
        if analysis.cut is not None and not analysis.may_complete:
            return self.proof(analysis)._replace(verdict="failed", findings=(all_cut_off(analysis.cut),))
        return self.proof(analysis)._replace(assumptions=(MOST_NODES,) if analysis.whole.counted else ())
