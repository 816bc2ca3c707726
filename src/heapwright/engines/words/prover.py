"""Proves a heap program by abstract regular model checking, with a skeleton as each control location.

A fault that the automata's abstraction made up is refined away. One that the words really
reach may still come from what the encoding forgets of numbers and dead variables, so it is tried again with a
more precise encoding before it becomes an alarm.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, NamedTuple

from heapwright.analysis.refinement import Attempt, Refinement, Strategy
from heapwright.analysis.regular import Reachable, RegularSet, RegularSets, Spurious
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.scalars import constants_in
from heapwright.analysis.stops import Unbounded
from heapwright.analysis.task import Alarm, Task
from heapwright.automata.model_checking import Abstraction
from heapwright.automata.word import Word, WordAutomaton
from heapwright.budget import Budget
from heapwright.contracts.goals import Verdicts
from heapwright.engines.words.encoding import Precision
from heapwright.engines.words.rewriting import HEAP_WORDS
from heapwright.engines.words.system import HeapSystem
from heapwright.numeric.ranges import Thresholds
from heapwright.result import GaveUp, Result, Stats

if TYPE_CHECKING:
    from heapwright.engines.words.goals import Goals
    from heapwright.forms.obligation import Goal

_GREATEST_HEIGHT: Final = 12
_MOST_PREDICATES: Final = 48


class _Plan(NamedTuple):
    encoding: Precision
    abstraction: Abstraction[WordAutomaton, Word]


class _Attempt(Attempt[RegularSet[WordAutomaton]]):
    def __init__(self, system: HeapSystem, plan: _Plan, budget: Budget) -> None:
        super().__init__(RegularSets(system, plan.abstraction, budget), budget)
        self._system = system

    def before_check(self) -> None:
        """The separate pass builds its transducers anew."""
        self._system.rewritings.clear()

    def recover(self, stop: GaveUp) -> bool:
        """A goal that the most precise encoding violates is given up, and the others are still pursued."""
        system = self._system
        label = stop.moves[-1].label if isinstance(stop, Reachable) else None
        if label not in system.open or not system.precision.keeps_order:
            return False
        system.open[:] = [goal for goal in system.open if goal is not label]
        return True


class Prover(Strategy[_Plan, _Attempt]):
    def __init__(self, task: Task) -> None:
        self._task = task = without_irrelevant_numbers(task)
        self._goals: Goals | None = None
        self._hoped_for: list[Goal] = []
        tested, copied = constants_in(task.program)
        if task.obligation is not None:
            from heapwright.engines.words import goals

            self._goals = goals.Goals(task.obligation)
            self._hoped_for = list(self._goals.attempted)
            tested += [feature.other for feature in self._goals.features]
        self._coarsest = Abstraction(HEAP_WORDS, 0, () if task.options.abstraction == "predicate" else None)
        self._system: HeapSystem | None = None
        self._verdicts = Verdicts.of(task)
        encoding = Precision(Thresholds(tested, [0, 1, *copied]), keeps_order=False, keeps_dead=False)
        self.refinement = Refinement(self, [_Plan(encoding, self._coarsest)])

    def run(self, budget: Budget) -> Result:
        proof, options = self.refinement.run(budget), self._task.options
        held = {each.location: each.held for each in proof.invariant.states()}
        stats = Stats("words", len(held), proof.fixpoint.transitions)
        result = Result("", "proved", stats=stats, functions=self._verdicts.parts())
        if not (options.show_invariants or options.pictures):
            return result
        from heapwright.engines.words.display import invariants

        return result._replace(invariants=invariants(self._task.program, held))

    def attempt(self, plan: _Plan, budget: Budget) -> _Attempt:
        """The transducers of an encoding serve all its abstractions."""
        if self._system is None or self._system.precision is not plan.encoding:
            self._system = HeapSystem(self._task, self._goals, self._hoped_for, plan.encoding, budget)
        self._system.walker.budget = budget
        return _Attempt(self._system, plan, budget)

    def after_stop(self, plan: _Plan, attempt: _Attempt, stop: GaveUp, waiting: list[_Plan]) -> list[_Plan]:
        if isinstance(stop, Reachable):
            return [_Plan(_sharpened(plan.encoding, stop.moves[-1].label), self._coarsest)]
        if not isinstance(stop, Spurious):
            raise stop
        abstraction = plan.abstraction
        if abstraction.height < _GREATEST_HEIGHT and len(abstraction.predicates or ()) < _MOST_PREDICATES:
            return [_Plan(plan.encoding, abstraction.refined(stop.culprits))]
        if not self._hoped_for:
            raise Unbounded(
                "`words` found no regular invariant; the proof may depend on the length of a list"
            )
        self._hoped_for.clear()
        return [_Plan(plan.encoding, self._coarsest)]

    def after_proof(self, plan: _Plan, attempt: _Attempt, waiting: list[_Plan]) -> list[_Plan]:
        unproved = {goal.name for goal in self._verdicts.open()} - {goal.name for goal in self._hoped_for}
        self._verdicts.record(dict.fromkeys(unproved, "`words` cannot show it"))
        return []


def _sharpened(encoding: Precision, fault: object) -> Precision:
    """An encoding under which the words may not reach this fault or violated goal. If none, it is raised."""
    if isinstance(fault, GaveUp) and not isinstance(fault, Alarm):
        raise fault
    if isinstance(fault, Alarm) and fault.id == "leak" and not encoding.keeps_dead:
        return encoding._replace(keeps_dead=True)
    if isinstance(fault, Alarm) and encoding.keeps_order:
        raise fault
    return encoding._replace(keeps_order=True)
