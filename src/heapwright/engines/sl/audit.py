"""Finds which checks of a program are proved, when not all of them are.

Each pass of the tolerant analysis shows, of some checks, that no run has its first fault there. So the passes
add up, and a check stays open only if it is open in all. Leaks are the exception: two passes may lay one leak
at different functions, so those that stay open all come from one pass.

A pass that does not end is repeated without its cause: the structure that no predicate fits, or else the
function that took the most states.
"""

from __future__ import annotations

from collections import Counter

from heapwright.analysis.open_checks import Doubt, Place
from heapwright.analysis.reach import Reach
from heapwright.analysis.refinement import Refinement
from heapwright.analysis.stops import Restart, Unbounded
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.strategy import Strategy, precisions_for_main
from heapwright.engines.sl.survey import Survey
from heapwright.engines.sl.tolerant import Exclusions, TolerantAnalysis
from heapwright.forms.commands import HEAP, Allocate, Command
from heapwright.forms.expressions import Constant
from heapwright.forms.program import Function
from heapwright.result import GaveUp
from heapwright.semantics.memory import State

_CONFINED = "code that is not followed touches only what it names or is handed"
_UNFORGED = "a pointer that is read from input, or guessed, leads to no block that is followed"
_UNNAMED = "a function without a body, or assembly, names no function of this program"
_STREAMS = "code that is not followed neither closes nor replaces `stdout` or `stderr`"
#: No finer precision helps against these, or they follow from another doubt.
_FINAL_CAUSES = ("unmodelled", "no-body", "unchecked", "untracked")
#: So many precisions in a row may prove no further check.
_PATIENCE = 2
#: A folded state with more blocks of one size than this has found no predicate for them.
_MANY_BLOCKS = 7


class _Pass(Attempt):
    analysis: TolerantAnalysis

    def __init__(self, analysis: TolerantAnalysis, allowance: int) -> None:
        super().__init__(analysis)
        self._allowance = allowance
        self.longest_step = min(self.longest_step, 2 * allowance)
        self._floor: int | None = None

    def after_step(self) -> None:
        self._floor = self.budget.steps - self._allowance if self._floor is None else self._floor
        if self.budget.steps < self._floor:
            raise Unbounded("its analysis did not end within its share of the work")

    def before_check(self) -> None:
        if self.analysis.unfinished:
            raise Restart
        super().before_check()


class Audit(Strategy):
    def __init__(self, task: Task) -> None:
        survey = Survey(task.program)
        super().__init__(task, survey)
        self.doubts: dict[Place, Doubt] | None = None  #: once a pass has ended
        self.assumptions: dict[str, None] = {}
        self.is_final = False  #: all that is open follows from code that is not modelled
        self.precisions = precisions_for_main(task, survey)
        self.wanted: set[str] | None = None  #: if only these functions matter, it ends once they are proved
        self._reach = Reach(task.program)
        self._exclusions = Exclusions()
        self._allowance = self._idle = 0
        self._is_first = True

    def run(self, budget: Budget, allowance: int) -> None:
        """Each pass may take `allowance` steps. Whatever stops this, `doubts` stays true."""
        self._allowance, self._exclusions, self._idle, self._is_first = allowance, Exclusions(), 0, True
        Refinement(self, self.precisions).run(budget)

    def side_by_side(self, pauses: int) -> int:
        return 1

    def attempt(self, precision: Precision, budget: Budget) -> Attempt:
        program = self.task.program
        analysis = TolerantAnalysis(
            program, budget, precision, self.orientation, self._reach, self._exclusions
        )
        return _Pass(analysis, self._allowance)

    def after_stop(
        self, precision: Precision, attempt: Attempt, stop: GaveUp, waiting: list[Precision]
    ) -> list[Precision]:
        assert isinstance(attempt, _Pass)
        self._exclusions.unfinished |= attempt.analysis.unfinished
        is_restart = isinstance(stop, Restart) or attempt.analysis.unfinished
        if is_restart or (self._is_first and self._exclude(attempt.analysis, str(stop))):
            return [precision, *waiting]
        return self._next(waiting, False)

    def after_proof(
        self, precision: Precision, attempt: Attempt, waiting: list[Precision]
    ) -> list[Precision]:
        assert isinstance(attempt, _Pass)
        if attempt.analysis.unfinished:
            raise Restart
        found, earlier = attempt.analysis.open, self.doubts
        self.doubts = found.doubts if earlier is None else _left_open(earlier, found.doubts)
        has_gained = earlier is None or len(self.doubts) < len(earlier)
        if has_gained:
            self.assumptions.update(dict.fromkeys(precision.assumptions()))
        if has_gained and found.has_blurred:
            self.assumptions[_CONFINED] = None
        if has_gained and found.has_run_outside:
            self.assumptions[_UNNAMED] = None
        if has_gained and found.has_left_out and self._reach.writes_unchecked():
            self.assumptions[_STREAMS] = None
        if has_gained and found.trusts_numbers:
            self.assumptions[_UNFORGED] = None
        self._is_first = False
        may_gain = any(doubt.cause not in _FINAL_CAUSES for doubt in self.doubts.values())
        self.is_final = not (may_gain or self._exclusions.skipped or self._exclusions.blurred)
        is_done = self.wanted is not None and self.wanted.isdisjoint(name for name, _ in self.doubts)
        return self._next(waiting, has_gained) if may_gain and not is_done else []

    def _next(self, waiting: list[Precision], has_gained: bool) -> list[Precision]:
        self._exclusions.unfinished = set()
        self._idle = 0 if has_gained else self._idle + 1
        return waiting if self._idle < _PATIENCE or self.doubts is None else []

    def _exclude(self, analysis: TolerantAnalysis, reason: str) -> bool:
        samples = [heap.sample for heap in analysis.entries()]
        largest = analysis.overgrown or max(samples, key=lambda state: len(state.blocks), default=None)
        if largest is None:
            return False
        size, count = next(iter(_sizes(largest).most_common(1)), (0, 0))
        sites = self._sites(size) - self._exclusions.blurred
        if count > _MANY_BLOCKS and sites:
            self._exclusions.blurred |= sites
            return True
        states = Counter(map(self._function_of, samples if analysis.overgrown is None else [largest]))
        for function, _ in states.most_common():
            if function is not None and function not in self._exclusions.skipped:
                self._exclusions.skipped[function] = f"the analysis gave up on `{function.name}`: {reason}"
                return True
        self._exclusions.blurred |= sites
        return bool(sites)

    def _function_of(self, state: State) -> Function | None:
        """The innermost that can be skipped."""
        functions = [frame.flow.function for frame in reversed(state.frames)]
        own = (f for f in functions if f.is_called and not f.is_model and f.name != self.task.program.entry)
        return next(own, None)

    def _sites(self, size: object) -> set[Command]:
        """The allocations of this size, or else those whose size is computed."""
        commands = (command for function in self.task.program.functions.values() for command in function.code)
        sites = [command for command in commands if isinstance(command, Allocate) and command.storage == HEAP]
        exact: set[Command] = {c for c in sites if isinstance(c.size, Constant) and c.size.value == size}
        return exact or {site for site in sites if not isinstance(site.size, Constant)}


def _left_open(earlier: dict[Place, Doubt], later: dict[Place, Doubt]) -> dict[Place, Doubt]:
    leaks = min(([place for place in each if place[1] is None] for each in (earlier, later)), key=len)
    common = [place for place in earlier if place[1] is not None and place in later]
    return {
        place: max((each[place] for each in (later, earlier) if place in each), key=lambda d: d.is_own)
        for place in common + leaks
    }


def _sizes(state: State) -> Counter[object]:
    """Of the live heap blocks that have a name. Those whose size is a symbol count as one size."""
    blocks = [block for block in state.blocks.values() if block.storage == HEAP and block.alive]
    sizes = [block.grammar.size if isinstance(block, PredicateInstance) else block.size for block in blocks]
    return Counter(size if isinstance(size, int) else None for size in sizes)
