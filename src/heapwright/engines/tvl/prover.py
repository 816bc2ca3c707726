"""`tvl` on a heap program: attempts of growing precision, each with predicates that it finds as it runs.

The first attempt abstracts nothing, and soon stops unless the program's heaps are few and small.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.tvl.heap.blur import COARSE, EXACT, FINE, FINEST, Blur
from heapwright.engines.tvl.heap.fixpoint import Fixpoint
from heapwright.engines.tvl.heap.interpreter import Interpreter
from heapwright.engines.tvl.heap.memory import Memory
from heapwright.engines.tvl.heap.schema import Features, Refine, Schema
from heapwright.engines.tvl.heap.shapes import Shapes
from heapwright.forms.commands import Branch
from heapwright.forms.expressions import Constant
from heapwright.forms.flow import Flow, expressions_of
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp, Result, Stats
from heapwright.shape.task import Task

_SHORT_RUN = 40
_LONG_RUN = 3000


class _Plan(NamedTuple):
    precision: int
    back_choice: int | None = -1  #: see `Memory`
    most_states: int = 0


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._flows: dict[Function, Flow] = {}
        self._schemas: dict[Features, Schema] = {}
        self._thresholds = _thresholds(task.program)
        self._features = Features()
        self._plans = self._planned()
        self._plan = next(self._plans)
        self._attempt: tuple[Memory, Fixpoint] | None = None
        self._failure: GaveUp | None = None

    def _planned(self) -> Iterator[_Plan]:
        """Each plan is asked for when the one before it has failed."""
        yield _Plan(EXACT, None, _SHORT_RUN)
        for precision in (COARSE, FINE, FINEST):
            yield _Plan(precision)
            if self._attempt and self._attempt[0].compared:
                self._features = self._features._replace(key=self._attempt[0].compared)
                yield _Plan(precision)
            if precision == COARSE:
                known = self._features
                for choice in (0, None) if known.back or known.inner else ():
                    self._features = known._replace(back=(), inner=())
                    yield _Plan(precision, choice)
                self._features = known
                yield _Plan(EXACT, None, _LONG_RUN)

    def run(self, budget: Budget) -> Result:
        while True:
            memory, fixpoint = self._attempt = self._attempt or self._begin(budget)
            try:
                fixpoint.solve(budget, self._plan.most_states)
                return self._proof(memory, fixpoint)
            except Refine as refinement:
                self._features = refinement.features
            except (OutOfSteps, OutOfTime):
                raise
            except GaveUp as failure:
                if self._plan.precision != EXACT:
                    self._failure = failure
                plan = next(self._plans, None)
                if plan is None:
                    raise self._failure or failure from None
                self._plan = plan
            self._attempt = None

    def _proof(self, memory: Memory, fixpoint: Fixpoint) -> Result:
        result = Result("", "proved", stats=Stats("tvl", len(fixpoint.stored), fixpoint.steps))
        if not (self._task.options.show_invariants or self._task.options.pictures):
            return result
        from heapwright.engines.tvl.heap.invariants import invariants

        states = [state for state, _ in fixpoint.stored.values()]
        return result._replace(invariants=invariants(self._task.program, memory.shapes, states))

    def _begin(self, budget: Budget) -> tuple[Memory, Fixpoint]:
        if self._features not in self._schemas:
            self._schemas[self._features] = Schema(self._features)
        program, shapes = self._task.program, Shapes(self._schemas[self._features], budget)
        memory = Memory(shapes, program.pointer_size, self._plan.back_choice, set())
        blur = Blur(shapes, self._plan.precision, self._thresholds)
        return memory, Fixpoint(self._task, memory, Interpreter(program, memory, self._flows), blur)


def _thresholds(program: Program) -> list[int]:
    """Where a widened range may end: around the constants that are tested, and at the limits of types."""
    branches = [
        c
        for function in program.functions.values()
        if not function.is_model
        for c in function.code
        if isinstance(c, Branch)
    ]
    tested = {0} | {e.value for branch in branches for e in expressions_of(branch) if isinstance(e, Constant)}
    limits = {
        limit
        for bits in (8, 16, 32, 64)
        for limit in (-(1 << bits - 1), (1 << bits - 1) - 1, (1 << bits) - 1)
    }
    return sorted(
        {number + step for number in tested for step in (-1, 0, 1)} | limits | {-(1 << 200), 1 << 200}
    )
