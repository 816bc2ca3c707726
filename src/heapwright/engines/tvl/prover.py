"""`tvl` on a heap program: attempts of growing precision, each with predicates that it finds as it runs.

The first attempt abstracts nothing, and soon stops unless the program's heaps are few and small.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.analysis.refinement import Attempt, Refinement, Strategy
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.scalars import constants_in
from heapwright.analysis.stops import Unbounded
from heapwright.analysis.task import Task
from heapwright.budget import UNLIMITED, Budget
from heapwright.contracts.goals import Verdicts
from heapwright.contracts.labels import Labels, labels_of
from heapwright.engines.tvl.heap.blur import COARSE, EXACT, FINE, FINEST, Blur, Precision
from heapwright.engines.tvl.heap.domain import Keyed, Structures
from heapwright.engines.tvl.heap.interpreter import Interpreter
from heapwright.engines.tvl.heap.memory import Memory
from heapwright.engines.tvl.heap.runs import Runs
from heapwright.engines.tvl.heap.schema import Features, Key, NeedsPredicates, Schema
from heapwright.engines.tvl.heap.shapes import Shapes
from heapwright.forms.flow import Flow
from heapwright.forms.program import Function
from heapwright.numeric.ranges import Thresholds
from heapwright.result import GaveUp, Result, Stats

_FEW_STATES = 40
_REFINEMENT_STEPS = 25_000  #: an alarm that needs more to go away is most likely real
_OPEN = "it does not follow from the three-valued invariant"
_POSTPONED = "a run that never ends may lose cells of the `\\graph`: their leaks are checked where a run ends"


class _Plan(NamedTuple):
    precision: Precision
    back_choice: int | None = -1  #: see `Memory`
    most_steps: int = _REFINEMENT_STEPS
    most_states: int = UNLIMITED
    features: Features | None = None  #: if it does not share those that the other plans find


_MAIN = _Plan(COARSE, most_steps=UNLIMITED)
_PLANS = (_Plan(EXACT, None, most_states=_FEW_STATES), _MAIN, _Plan(FINE), _Plan(EXACT, None), _Plan(FINEST))


class _Attempt(Attempt[Keyed]):
    def __init__(self, domain: Structures, shapes: Shapes, plan: _Plan) -> None:
        super().__init__(domain, shapes.budget)
        self.domain = domain
        self.shapes = shapes
        self._plan = plan

    def after_step(self) -> None:
        plan = self._plan
        if self.domain.runs.steps > plan.most_steps or len(self.invariant.disjuncts) > plan.most_states:
            raise Unbounded("the program has too many states to keep them all apart")

    def before_check(self) -> None:
        """A state that ran before a join became a loop head has other successors now."""
        domain = self.domain
        if stale := {key for key, heads in domain.heads_then.items() if heads < len(domain.runs.busy)}:
            self.fixpoint.revisit(each for each in self.invariant.disjuncts if each.state.key in stale)


class Prover(Strategy[_Plan, _Attempt]):
    def __init__(self, task: Task) -> None:
        self._task = task = without_irrelevant_numbers(task)
        self._flows: dict[Function, Flow] = {}
        self._schemas: dict[Features, Schema] = {}
        self._thresholds = Thresholds([0, *constants_in(task.program).tested])
        self._labels = labels_of(task)
        self._features = self._first_features = _first_features(task, self._labels)
        self._verdicts = Verdicts.of(task)
        plans = [plan for plan in _PLANS if task.obligation is None or not plan.precision.is_exact]
        self.refinement = Refinement(self, plans)

    def run(self, budget: Budget) -> Result:
        proof, options = self.refinement.run(budget), self._task.options
        result = Result(
            "",
            "proved",
            assumptions=(_POSTPONED,) if proof.domain.runs.has_postponed_leaks else (),
            stats=Stats("tvl", len(proof.invariant.disjuncts), proof.domain.runs.steps),
            functions=self._verdicts.parts(),
        )
        if not (options.show_invariants or options.pictures):
            return result
        from heapwright.engines.tvl.heap.invariants import invariants

        states = [keyed.blurred.state for keyed in proof.invariant.states()]
        return result._replace(invariants=invariants(self._task.program, proof.shapes, states))

    def attempt(self, plan: _Plan, budget: Budget) -> _Attempt:
        task, features = self._task, plan.features or self._features
        if features not in self._schemas:
            self._schemas[features] = Schema(features)
        shapes = Shapes(self._schemas[features], budget)
        memory = Memory(shapes, task.program.pointer_size, plan.back_choice, self._labels.old_numbers)
        runs = Runs(task, memory, Interpreter(task, memory, self._flows))
        thresholds = None if plan.precision.is_exact else self._thresholds
        return _Attempt(Structures(runs, Blur(shapes, plan.precision), thresholds), shapes, plan)

    def after_stop(self, plan: _Plan, attempt: _Attempt, stop: GaveUp, waiting: list[_Plan]) -> list[_Plan]:
        if not isinstance(stop, NeedsPredicates):
            return self._alternatives(plan) + waiting
        if plan.features is not None:
            return [plan._replace(features=stop.features), *waiting]
        self._features = stop.features
        return [plan, *waiting]

    def after_proof(self, plan: _Plan, attempt: _Attempt, waiting: list[_Plan]) -> list[_Plan]:
        self._verdicts.record(dict.fromkeys(attempt.domain.runs.unproved, _OPEN))
        if not self._verdicts.open():
            return []
        return self._alternatives(plan) + [each for each in waiting if each.precision != FINEST]

    def _alternatives(self, plan: _Plan) -> list[_Plan]:
        """If the main attempt has guessed which fields lead back, the other guesses come next."""
        first, known = self._first_features, self._features
        if plan is not _MAIN or (known.back, known.inner) == (first.back, first.inner):
            return []
        return [_Plan(COARSE, choice, features=first._replace(fields=known.fields)) for choice in (0, None)]


def _first_features(task: Task, labels: Labels) -> Features:
    key = next((Key(field.offset, field.type) for field in labels.key_fields()), None)
    if task.obligation is None:
        return Features(key=key)
    from heapwright.engines.tvl.heap.claims import features_of

    return features_of(task.obligation, key, bool(labels.old_links))
