"""One analysis as the refinement loop sees it."""

from __future__ import annotations

from heapwright.analysis import refinement
from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.stops import Restart, Unbounded
from heapwright.budget import UNLIMITED, OutOfSteps
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.spanning import Reoriented
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.result import GaveUp

_MOST_CHECKS = 4
#: What the successors of one disjunct may cost. By then they take some hundreds of megabytes.
LONGEST_STEP = 1_000_000


class Attempt(refinement.Attempt[SymbolicHeap]):
    is_interruptible = False

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis, analysis.budget)
        self.analysis, self.fixpoint = analysis, analysis.fixpoint
        self.most_states = UNLIMITED
        self.longest_step = LONGEST_STEP
        self._refusals = 0

    def is_cut_short(self) -> bool:
        return len(self.invariant.disjuncts) > self.most_states

    def advance(self) -> bool:
        """The budget cannot pause a step, in which indices that are followed value by value may multiply."""
        reserve = self.budget.steps - self.longest_step
        if reserve <= 0:
            return super().advance()
        self.budget.steps -= reserve
        try:
            return super().advance()
        except OutOfSteps:
            raise Unbounded("one pass through the code here splits into too many cases") from None
        finally:
            self.budget.steps += reserve - self.analysis.book.take_work()

    def after_step(self) -> None:
        if self.is_cut_short():
            raise Unbounded("the heap here takes many forms")

    def run(self, steps: int = UNLIMITED) -> None:
        try:
            super().run(steps)
        except Reoriented:
            raise Restart from None

    def before_check(self) -> None:
        if self.analysis.has_outgrown():
            self.analysis.revisit_all()
        else:
            self.analysis.begin_check()

    def recover(self, stop: GaveUp) -> bool:
        """Inclusion of numbers is incomplete, so what held for a disjunct may not be evident once it has
        grown. Then the search for the invariant goes on.
        """
        if not isinstance(stop, NotInductive):
            return False
        self._refusals += 1
        if self._refusals == _MOST_CHECKS:
            raise Unbounded(str(stop))
        self.analysis.revisit_all()
        return True
