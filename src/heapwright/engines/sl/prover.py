"""The way into `sl`: separation logic with predicates that are inferred as the program builds its heap.

`rules.py` says what a predicate is, `folding.py` and `unfolding.py` move cells into and out of one, and
`analysis.py` makes that a domain. After an alarm, the functions that it may depend on get a finer precision.
"""

from __future__ import annotations

from heapwright.analysis.refinement import Refinement
from heapwright.analysis.slicing import with_code
from heapwright.analysis.stops import ManyCutpoints
from heapwright.analysis.task import Alarm, Task, all_cut_off
from heapwright.budget import Budget, OutOfTime
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.counters import counters_of
from heapwright.engines.sl.local_precision import LocalRefinement
from heapwright.engines.sl.measures import measures_of
from heapwright.engines.sl.precision import (
    Precision,
    for_arrays,
    for_overlays,
    for_sharing,
    for_trees,
    for_tries,
)
from heapwright.engines.sl.strategy import Strategy, precisions_for_main
from heapwright.engines.sl.survey import Survey
from heapwright.result import GaveUp, Result

#: In a program with arrays, the cheapest precision gives way to the one for them beyond so many states.
_FEW_STATES = 40
#: Likewise to a guess, such as a measure; and when a guess at a second chain, or any other, is given up.
_SOME_STATES, _MANY_STATES = 1000, 6000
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
        self._unsaturated: set[Precision] = set()
        self._offered: set[Precision] = set()
        self._local = LocalRefinement(task.program, precisions)
        self._for_arrays = for_arrays(survey, precisions[0].summarised) if survey.has_arrays() else []
        is_wide = (
            precisions[0].keeps_apart or precisions[0].joins_variables
        )  # Those for arrays would multiply.
        trees, overlays = for_trees(survey, measures_of(task.program)), for_overlays(survey)
        trees += for_tries(survey)
        is_hurried = (survey.goes_through_arrays() or bool(trees or overlays)) and not is_wide
        self._hurried = precisions[0] if is_hurried else None
        self._few_states = _FEW_STATES if survey.goes_through_arrays() else _SOME_STATES
        shared = for_sharing(survey, counters_of(task.program))
        order = [*shared, precisions[0], *trees, *self._for_arrays[:1], *overlays, *precisions[1:]]
        self.refinement = Refinement(self, order)
        self._holding: Precision | None = None

    def attempt(self, precision: Precision, budget: Budget) -> Attempt:
        attempt = super().attempt(precision, budget)
        self._holding = precision if precision.measure or precision.counters else self._holding
        is_coarse = precision.has_segments or not precision.keeps_data
        attempt.analysis.book.saturates = is_coarse and precision not in self._unsaturated
        if precision is self._hurried:
            attempt.most_states = self._few_states + len(self.task.program.functions)
        elif precision.is_guess():
            attempt.most_states = _SOME_STATES if precision.overlay else _MANY_STATES
        return attempt

    def side_by_side(self, pauses: int) -> int:
        """A measure or a count that does not fit is soon given up, so one that holds out has all steps."""
        return 1 if self._holding is not None else super().side_by_side(pauses)

    def after_stop(
        self, precision: Precision, attempt: Attempt, stop: GaveUp, waiting: list[Precision]
    ) -> list[Precision]:
        """An alarm may come from saturation alone, so that precision gets another turn without."""
        self._holding = None if precision is self._holding else self._holding
        if isinstance(stop, Alarm) and not precision.is_guess():  # A second chain only helps to bound states.
            waiting = [e for e in waiting if e.overlay is None or e.has_segments != precision.has_segments]
        if isinstance(stop, ManyCutpoints) and not precision.lends_fields:
            for each in (precision, *waiting):
                each.lends_fields = True
            return [precision, *waiting]
        if isinstance(stop, Alarm) and attempt.analysis.book.has_saturated:
            self._unsaturated.add(precision)
            later = self._after(precision, attempt, stop, waiting)
            turn = len([each for each in later if each.has_segments]) if precision.has_segments else 0
            return [*later[:turn], precision, *later[turn:]]
        return self._after(precision, attempt, stop, waiting)

    def _after(
        self, precision: Precision, attempt: Attempt, stop: GaveUp, waiting: list[Precision]
    ) -> list[Precision]:
        if precision.is_guess():
            return super().after_stop(precision, attempt, stop, waiting)
        # Those for arrays keep their turn, since any other may follow an array cell by cell.
        first = [each for each in waiting if each.has_segments or each.is_guess()]
        rest = [each for each in waiting if each not in first]
        if attempt.is_cut_short():
            self._hurried = None
            return [*first, precision, *rest]
        if isinstance(stop, Alarm) and precision in self._for_arrays[:1]:
            finer_rows = [each for each in self._for_arrays[1:] if each not in self._offered]
            self._offered.update(finer_rows)
            return [*finer_rows, *waiting]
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
    return proof._replace(assumptions=analysis.whole.assumptions())
