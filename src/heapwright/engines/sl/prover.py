"""The way into `sl`: separation logic with predicates that are inferred as the program builds its heap.

`rules.py` says what a predicate is, `folding.py` and `unfolding.py` move cells into and out of one, and
`analysis.py` makes that a domain. After an alarm, the functions that it may depend on get a finer precision.
"""

from __future__ import annotations

from heapwright.analysis.refinement import Refinement
from heapwright.analysis.slicing import with_code
from heapwright.analysis.task import Alarm, Task, all_cut_off
from heapwright.budget import Budget, OutOfTime
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.local_precision import LocalRefinement
from heapwright.engines.sl.precision import Precision, for_arrays
from heapwright.engines.sl.strategy import MOST_NODES, Strategy, precisions_for_main
from heapwright.engines.sl.survey import Survey
from heapwright.result import GaveUp, Result

#: In a program with arrays, the cheapest precision gives way to the one for them beyond so many states.
_FEW_STATES = 40
_STEPS_FOR_NO_END = 100_000


class Prover:
    def __init__(self, task: Task) -> None:
        if task.program.checks.termination:
            self.run = _TerminationStrategy(task).prove
        elif task.annotations is None:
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
        return _judged(self, self.refinement.run(budget).analysis)


class _TerminationStrategy(Strategy):
    """An invariant without a measure is no proof, so the next precision is tried."""

    def __init__(self, task: Task) -> None:
        from heapwright.analysis.promotion import promoted
        from heapwright.engines.sl.termination import precisions_for_termination, refuse_vast_constants

        refuse_vast_constants(task.program)
        if (survey := Survey(task.program)).has_arrays():
            task = with_code(task, promoted)
            survey = Survey(task.program)
        super().__init__(task, survey)
        self._refinement = Refinement(self, precisions_for_termination(survey))
        self._measures: tuple[str, ...] = ()

    def after_proof(
        self, precision: Precision, attempt: Attempt, waiting: list[Precision]
    ) -> list[Precision]:
        from heapwright.engines.sl.termination import prove_termination

        self._measures = prove_termination(attempt.analysis, self.task.options.show_invariants)
        return []

    def prove(self, budget: Budget) -> Result:
        result = _judged(self, self._refinement.run(budget).analysis)
        return result._replace(notes=(*result.notes, *self._measures))


def never_ends(task: Task, budget: Budget) -> bool:
    """Whether it is proved that no run has a fault, ends or is cut off."""
    from heapwright.engines.sl.termination import refuse_vast_constants

    survey = Survey(task.program)
    for precision in (Precision(survey), *for_arrays(survey, set())[:1]):
        try:
            refuse_vast_constants(task.program)
            analysis = (
                Refinement(Strategy(task, survey), [precision]).run(budget.share(_STEPS_FOR_NO_END)).analysis
            )
        except OutOfTime:
            raise
        except GaveUp:
            continue
        if not analysis.may_stop and analysis.cut is None:
            return True
    return False


def _judged(strategy: Strategy, analysis: Analysis) -> Result:
    proof = strategy.proof(analysis)
    if strategy.task.program.checks.is_competition:
        return proof
    if analysis.cut is not None and not analysis.may_complete:
        return proof._replace(verdict="failed", findings=(all_cut_off(analysis.cut),))
    return proof._replace(assumptions=(MOST_NODES,) if analysis.whole.counted else ())
