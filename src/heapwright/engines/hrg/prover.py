"""Juggernaut's method, tried with one grammar after another.

Heinen, Jansen, Katoen and Noll, "Juggrnaut: using graph grammars for abstracting unbounded heap
structures", 2015.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.engines.hrg.analysis import Analysis
from heapwright.engines.hrg.derivation import Diverges, Roles, guessed_roles
from heapwright.engines.hrg.machine import Precision
from heapwright.result import GaveUp, Result, Stats

if TYPE_CHECKING:
    from heapwright.engines.hrg.clauses import Clauses

_MOST_GRAMMARS = 6
#: Gives a grammar up at the first sign that it does not fit.
_HASTY = Precision(False, 4, 1_000_000)
_PATIENT = Precision(False, 16, 100_000)
#: For programs that count their cells, or whose few cells follow no grammar.
_EXACT = Precision(True, 64, 16_000)


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task = without_irrelevant_numbers(task)
        self._attempts: list[tuple[Precision, Roles]] = [(_HASTY, {}), (_EXACT, {})]
        self._tried: list[Roles] = [{}]
        self._analysis: Analysis | None = None
        self._failures: list[GaveUp] = []
        self._clauses: Clauses | None = None
        self._safety: Prover | None = None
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
        while self._attempts:
            precision, roles = self._attempts[0]
            try:
                self._analysis = self._analysis or Analysis(self._task, precision, roles, budget)
                self._analysis.verify(budget)
            except (OutOfSteps, OutOfTime, NotInductive):
                raise
            except GaveUp as failure:
                self._failures.append(failure)
                self._attempts.pop(0)
                self._guess(failure, precision, roles)
                self._analysis = None
            else:
                return self._result(self._analysis, roles, budget)
        # The last alarm is that of the most precise attempt.
        alarms = [failure for failure in self._failures if isinstance(failure, Alarm)]
        raise alarms[-1] if alarms else self._failures[0]

    def _guess(self, failure: GaveUp, precision: Precision, roles: Roles) -> None:
        """Puts first the grammars that may explain the heap which this one could not."""
        if isinstance(failure, Diverges) and precision is _HASTY:
            if not roles:
                self._attempts.append((_PATIENT, roles))
            guesses = [guess for guess in guessed_roles(failure.state, roles) if guess not in self._tried]
            for guess in reversed(guesses[: _MOST_GRAMMARS - len(self._tried)]):
                self._tried.append(guess)
                self._attempts.insert(0, (precision, guess))

    def _result(self, analysis: Analysis, roles: Roles, budget: Budget) -> Result:
        stats = Stats("hrg", len(analysis.successors), sum(map(len, analysis.successors)))
        result = Result("", "proved", stats=stats, notes=tuple(analysis.grammar.notes))
        if self._clauses is not None:
            result = self._clauses.added_to(result, analysis, roles, budget)
        options = self._task.options
        if options.show_invariants or options.pictures or options.output or options.show_proof:
            from heapwright.engines.hrg.display import Display

            result = Display(analysis).added_to(result)
        return result
