"""Proves a procedure's assertions: all in one query, and one by one only if that fails."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import Generic, NamedTuple

from heapwright.budget import Budget
from heapwright.engines.vcgen.commands import Origin, Procedure
from heapwright.engines.vcgen.conditions import Conditions
from heapwright.engines.vcgen.passive import Passive
from heapwright.smt.sexpr import Sexpr
from heapwright.smt.solver import Solver

#: Instantiation by triggers alone. Z3's options are global, so every attempt states all that it needs.
TRIGGERS_ONLY = "(set-option :auto_config false)(set-option :smt.mbqi false)"

#: A query with more work than this also watches the clock, which costs Z3 a thread.
_LONG_QUERY = 1_000_000


class Attempt(NamedTuple):
    """One way of asking Z3: its options, further axioms, and a limit in Z3's units of work."""

    rlimit: int
    options: str = TRIGGERS_ONLY
    axioms: str = ""
    #: A limit by the clock too, for options under which Z3 does not count all its work.
    seconds: float = inf


class Failure(NamedTuple):
    """An assertion that was not proved; `number` indexes `Procedure.origins`."""

    number: int
    #: The last attempt ran out of work. Otherwise Z3 ran out of things to try, with a candidate model.
    exhausted: bool


class Prover(Generic[Origin]):
    """Use it in a `with`: it opens a scope in the solver, which must hold all sorts, functions and axioms.

    `observed` are terms that `witness` will report, as read at the end of the first block.
    """

    def __init__(
        self, solver: Solver, procedure: Procedure[Origin], budget: Budget, observed: Sequence[str] = ()
    ) -> None:
        self._solver = solver
        self._budget = budget
        self._passive = Passive(procedure.blocks, procedure.sorts, budget)
        self.observed = [self._passive.resolve(term, self._passive.blocks[0]) for term in observed]
        self._conditions = Conditions(self._passive)
        self.assertions = self._conditions.assertions
        self.queries = 0
        #: All that the scope declares and defines.
        self.text = "\n".join([*self._passive.declarations, *self._conditions.definitions])

    def __enter__(self) -> Prover[Origin]:
        self._solver.send(f"(push){self.text}")
        return self

    def __exit__(self, *_: object) -> None:
        self._solver.send("(pop)")

    def verify(self, whole: Attempt, single: Sequence[Attempt]) -> list[Failure]:
        """The assertions that fail, in the program's order. Each is tried given those before it."""
        if self.proves_all(self.assertions, whole):
            return []
        failures = (self.failure(number, single) for number in self.assertions)
        return [failure for failure in failures if failure]

    def proves_all(self, numbers: Iterable[int], attempt: Attempt) -> bool:
        formula = self._conditions.breaks_any(set(numbers))
        return formula == "false" or self._ask(formula, attempt) == "unsat"

    def failure(
        self, number: int, attempts: Sequence[Attempt], on_model: Callable[[], object] | None = None
    ) -> Failure | None:
        """`on_model` is called while the solver has a candidate model."""
        answer = "exhausted"
        for attempt in attempts:
            answer = self._ask(self._conditions.breaks(number), attempt, on_model)
            if answer == "unsat":
                return None
        return Failure(number, answer == "exhausted")

    def recall(self, terms: list[str], number: int) -> dict[str, str]:
        """How the solver knows each term at the end of the assertion's block, if it does."""
        return self._passive.recall(terms, self._conditions.block_of(number))

    def excludes(self, probe: int, attempt: Attempt) -> bool:
        """Whether the assumptions on every way to the probe provably contradict each other."""
        return self._ask(self._conditions.reaches(probe), attempt) == "unsat"

    def witness(self, numbers: Iterable[int], attempt: Attempt) -> list[Sexpr] | None:
        """The observed terms in a candidate model that breaks one of the assertions. It may be spurious."""
        formula = self._conditions.breaks_any(set(numbers))
        values: list[Sexpr] = []
        answer = self._ask(formula, attempt, lambda: values.extend(self._solver.values(self.observed)))
        return values if answer == "open" else None

    def _ask(self, formula: str, attempt: Attempt, on_model: Callable[[], object] | None = None) -> str:
        """Gives `unsat`, `open` or `exhausted`."""
        self._budget.spend()
        self.queries += 1
        solver = self._solver
        solver.send(f"{attempt.options}(push){attempt.axioms}(assert {formula})")
        command = "(check-sat)"
        if attempt.rlimit > _LONG_QUERY or attempt.seconds < inf:
            milliseconds = min(int(min(attempt.seconds, self._budget.seconds_left()) * 1000) + 1, 1 << 31)
            command = f"(set-option :timeout {milliseconds}){command}(set-option :timeout {(1 << 32) - 1})"
        answer: str = solver.check(attempt.rlimit, command)
        if answer != "unsat":
            is_open = answer == "sat" or "incomplete" in solver.ask("(get-info :reason-unknown)")
            answer = "open" if is_open else "exhausted"
        if answer == "open" and on_model is not None:
            on_model()
        solver.send("(pop)")
        return answer
