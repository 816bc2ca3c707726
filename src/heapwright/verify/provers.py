"""The provers that work on one task: which there are, in which round each joins, and what became of each."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from heapwright.analysis.slicing import sliced, with_code
from heapwright.analysis.task import Prover, Task
from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.forms.commands import Command, Fail
from heapwright.forms.flow import endless_functions, recursive_functions
from heapwright.forms.program import Function, Program
from heapwright.result import GaveUp, Result

PARTIAL_CORRECTNESS = "termination is not checked"

#: The provers of `auto`, each with the round in which it joins, unless all before it have given up.
_PROVERS = {"sl": 0, "forest": 3, "tvl": 6, "hrg": 8, "words": 8}


class InternalError(GaveUp):
    """It costs one prover, and the next may still try."""


class Provers:
    def __init__(self, task: Task, budget: Budget, speaks_of_time: bool = False) -> None:
        self._task, self._budget = task, budget
        engine = task.options.engine
        self.waiting = dict(_PROVERS) if engine == "auto" else {} if engine == "bounded" else {engine: 0}
        if engine == "auto" and speaks_of_time:  # Only hrg proves temporal clauses.
            self.waiting = {"hrg": 0} | {name: round for name, round in _PROVERS.items() if name != "hrg"}
        if engine == "auto" and task.program.checks.termination:
            self.waiting = {"sl": 0}
        self.has_erred = False
        self._begun: dict[str, Prover] = {}

    def run(self, name: str, steps: int) -> Result:
        if name not in self._begun:
            self._begun[name] = prover_for(name, self._task)
        return self._begun[name].run(self._budget.share(steps))

    def turns(self, round: int, steps: Callable[[int], int]) -> Iterator[tuple[str, Result | GaveUp]]:
        """Runs each prover that has joined, and gives the answers of those that come to an end.

        `steps` is the share of a prover that has been at work for so many rounds.
        """
        for name, first_round in list(self.waiting.items()):
            if name not in self.waiting or (round < first_round and name != next(iter(self.waiting))):
                continue
            answer: Result | GaveUp
            try:
                answer = self.run(name, steps(max(round - first_round, 0)))
            except OutOfSteps:
                continue
            except OutOfTime:
                raise
            except GaveUp as stop:
                answer = stop
            except Exception as error:
                answer = self.internal_error(error)
            del self.waiting[name]
            yield name, answer

    def internal_error(self, error: Exception) -> InternalError:
        if os.environ.get("HEAPWRIGHT_DEBUG"):
            raise error
        self.has_erred = True
        return InternalError(f"internal error: {error!r}")


def prover_for(name: str, task: Task) -> Prover:
    task = without_endless_recursion(sliced(task))
    if name != "sl" and task.program.checks.termination:
        raise GaveUp("only sl proves termination")
    if name != "sl":
        from heapwright.analysis.classical import classical

        task = classical(task, name)
    prover: Prover = __import__(f"heapwright.engines.{name}.prover", fromlist=["Prover"]).Prover(task)
    return prover


def without_endless_recursion(task: Task) -> Task:
    """A function that always calls itself fails at once: a prover would only see that it never returns."""
    recursive = _recursive(task.program)
    endless = endless_functions(task.program) if recursive else set()

    def code_of(function: Function, _: object) -> list[Command]:
        if function not in endless or function.name not in recursive:
            return function.code
        fault = Fail("stack-overflow", "{} recurses without end")
        fault.position = function.position
        return [fault]

    return with_code(task, code_of) if endless else task


def _recursive(program: Program) -> set[str]:
    return set() if program.checks.is_competition else recursive_functions(program)


def recursion_assumptions(task: Task) -> tuple[str, ...]:
    """What a prover's proof takes for granted, as it puts no bound on the depth of a recursion."""
    program = sliced(task).program
    names = {name.rstrip("'") for name in _recursive(program) if not program.functions[name].is_model}
    return tuple(
        f"the recursion of `{name}`, whose depth grows with the input, fits on the stack"
        for name in sorted(names)
    )
