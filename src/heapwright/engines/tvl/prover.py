"""`tvl` on a heap program: attempts of growing precision, each with predicates that it finds as it runs.

The first attempt abstracts nothing, and soon stops unless the program's heaps are few and small.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.scalars import Thresholds, constants_in
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import UNLIMITED, Budget, OutOfSteps, OutOfTime
from heapwright.contracts.labels import Labels, labels_of
from heapwright.engines.tvl.heap.blur import COARSE, EXACT, FINE, FINEST, Blur
from heapwright.engines.tvl.heap.domain import Attempt, Structures
from heapwright.engines.tvl.heap.interpreter import Interpreter
from heapwright.engines.tvl.heap.memory import Memory
from heapwright.engines.tvl.heap.runs import Runs
from heapwright.engines.tvl.heap.schema import Features, Key, Refine, Schema
from heapwright.engines.tvl.heap.shapes import Shapes
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function
from heapwright.result import GaveUp, Result, Stats

_FEW_STATES = 40
_REFINEMENT_STEPS = 25_000  #: an alarm that needs more to go away is most likely real
_OPEN = "it does not follow from the three-valued invariant"
_POSTPONED = "a run that never ends may lose cells of the `\\graph`: their leaks are checked where a run ends"


class _Plan(NamedTuple):
    precision: int
    back_choice: int | None = -1  #: see `Memory`
    most_steps: int = _REFINEMENT_STEPS
    most_states: int = UNLIMITED


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task = without_irrelevant_numbers(task)
        self._flows: dict[Function, Flow] = {}
        self._schemas: dict[Features, Schema] = {}
        self._thresholds = Thresholds([0, *constants_in(task.program).tested])
        self._labels = labels_of(task)
        self._features = _first_features(task, self._labels)
        self._plans = self._planned()
        self._plan = next(self._plans)
        self._attempt: tuple[Memory, Attempt] | None = None
        self._failure: GaveUp | None = None
        self._proof: Result | None = None  #: of safety, while some goals are still open
        self._open = {goal.name for goal in task.obligation.goals} if task.obligation else set()

    def _planned(self) -> Iterator[_Plan]:
        """Each plan is asked for when the one before it has failed."""
        first, is_closed = self._features, self._task.obligation is None
        if is_closed:
            yield _Plan(EXACT, None, most_states=_FEW_STATES)
        yield _Plan(COARSE, most_steps=UNLIMITED)
        known = self._features
        for choice in (0, None) if (known.back, known.inner) != (first.back, first.inner) else ():
            self._features = first._replace(fields=known.fields)
            yield _Plan(COARSE, choice)
        self._features = known
        yield _Plan(FINE)
        if is_closed:
            yield _Plan(EXACT, None)
        yield _Plan(FINEST)

    def run(self, budget: Budget) -> Result:
        while True:
            memory, attempt = self._attempt = self._attempt or self._begin(budget)
            try:
                attempt.prove(budget, self._plan.most_steps, self._plan.most_states)
                self._open &= attempt.domain.runs.unproved
                self._proof = self._result(memory, attempt)
            except Refine as refinement:
                self._features, self._attempt = refinement.features, None
                continue
            except (OutOfSteps, OutOfTime, NotInductive):
                raise
            except GaveUp as failure:
                if self._plan.precision != EXACT and not isinstance(self._failure, Alarm):
                    self._failure = failure
            plan = next(self._plans, None)
            if self._proof is not None and (not self._open or plan is None or plan.precision == FINEST):
                return self._proof
            if plan is None:
                raise self._failure or GaveUp("no abstraction fits this program")
            self._plan, self._attempt = plan, None

    def _result(self, memory: Memory, attempt: Attempt) -> Result:
        goals = self._task.obligation.goals if self._task.obligation else ()
        result = Result(
            "",
            "proved",
            assumptions=(_POSTPONED,) if attempt.domain.runs.has_postponed_leaks else (),
            stats=Stats("tvl", len(attempt.invariant.disjuncts), attempt.domain.runs.steps),
            functions=tuple(
                goal.part(goal.name not in self._open, _OPEN * (goal.name in self._open)) for goal in goals
            ),
        )
        if not (self._task.options.show_invariants or self._task.options.pictures):
            return result
        from heapwright.engines.tvl.heap.invariants import invariants

        states = [keyed.blurred.state for keyed in attempt.invariant.states()]
        return result._replace(invariants=invariants(self._task.program, memory.shapes, states))

    def _begin(self, budget: Budget) -> tuple[Memory, Attempt]:
        if self._features not in self._schemas:
            self._schemas[self._features] = Schema(self._features)
        task, shapes = self._task, Shapes(self._schemas[self._features], budget)
        memory = Memory(shapes, task.program.pointer_size, self._plan.back_choice, self._labels.old_numbers)
        runs, precision = Runs(task, memory, Interpreter(task, memory, self._flows)), self._plan.precision
        thresholds = None if precision == EXACT else self._thresholds
        return memory, Attempt(Structures(runs, Blur(shapes, precision), thresholds, budget))


def _first_features(task: Task, labels: Labels) -> Features:
    keys = (
        Key(f.offset, f.type) for owner, _, key in labels.orders for f in owner.scalars() if f.offset == key
    )
    key = next(keys, None)
    if task.obligation is None:
        return Features(key=key)
    from heapwright.engines.tvl.heap.claims import features_of

    return features_of(task.obligation, key, bool(labels.old_links))
