"""Chooses the grammars for Juggernaut's method, one after another.

The first grammar follows from the types alone. If it leaves ever more of a heap concrete, that heap suggests
other roles for the pointer fields, such as "leads back to the parent", and those grammars are tried next.

Heinen, Jansen, Katoen and Noll, "Juggrnaut: using graph grammars for abstracting unbounded heap
structures", 2015.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from heapwright.analysis.refinement import Refinement, Strategy
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.hrg.analysis import Analysis
from heapwright.engines.hrg.derivation import Diverges, Roles, guessed_roles
from heapwright.engines.hrg.machine import Precision
from heapwright.result import GaveUp, Result, Stats

if TYPE_CHECKING:
    from heapwright.engines.hrg.clauses import Clauses

_MOST_GRAMMARS = 6
#: Gives a grammar up at the first sign that it does not fit.
_HASTY = Precision(is_exact=False, most_unnamed=4, most_nodes=1_000_000)
_PATIENT = Precision(is_exact=False, most_unnamed=16, most_nodes=100_000)
#: For programs that count their cells, or whose few cells follow no grammar.
_EXACT = Precision(is_exact=True, most_unnamed=64, most_nodes=16_000)


class _Plan(NamedTuple):
    precision: Precision
    roles: Roles


class Prover(Strategy[_Plan, Analysis]):
    def __init__(self, task: Task) -> None:
        self._task = task = without_irrelevant_numbers(task)
        self._tried: list[Roles] = [{}]
        self._clauses: Clauses | None = None
        self._safety: Prover | None = None
        self._result = Result("", "unknown")
        self.refinement = Refinement(self, [_Plan(_HASTY, {}), _Plan(_EXACT, {})])
        if task.obligation is not None:
            from heapwright.contracts.leaks import safety_task
            from heapwright.engines.hrg import clauses

            if plain := safety_task(task):
                self._safety = Prover(plain)
            self._clauses = clauses.Clauses(task, task.obligation)
            self._task = self._clauses.without_time

    def run(self, budget: Budget) -> Result:
        if self._safety is not None:
            self._safety.run(budget)
            self._safety = None
        self.refinement.run(budget)
        return self._result

    def attempt(self, plan: _Plan, budget: Budget) -> Analysis:
        return Analysis(self._task, plan.precision, plan.roles, budget)

    def after_stop(self, plan: _Plan, attempt: Analysis, stop: GaveUp, waiting: list[_Plan]) -> list[_Plan]:
        """Puts first the grammars that may explain the heap which this one could not."""
        if not isinstance(stop, Diverges) or plan.precision is not _HASTY:
            return waiting
        guesses = [guess for guess in guessed_roles(stop.state, plan.roles) if guess not in self._tried]
        guesses = guesses[: _MOST_GRAMMARS - len(self._tried)]
        self._tried += guesses
        last = [] if plan.roles else [_Plan(_PATIENT, plan.roles)]
        return [*(_Plan(_HASTY, guess) for guess in guesses), *waiting, *last]

    def after_proof(self, plan: _Plan, attempt: Analysis, waiting: list[_Plan]) -> list[_Plan]:
        stats = Stats("hrg", len(attempt.states), len(attempt.edges()))
        result = Result("", "proved", stats=stats, notes=tuple(attempt.grammar.notes))
        if self._clauses is not None:
            result = self._clauses.added_to(result, attempt, plan.roles)
        options = self._task.options
        if options.show_invariants or options.pictures or options.output or options.show_proof:
            from heapwright.engines.hrg.display import Display

            result = Display(attempt).added_to(result)
        self._result = result
        return []
