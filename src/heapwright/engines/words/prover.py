"""Proves a heap program by abstract regular model checking, with a skeleton as each control location.

A fault that the automata's abstraction made up is refined away by the checker. One that the words really
reach may still come from what the encoding forgets of numbers and dead variables, so it is tried again with a
more precise encoding before it becomes an alarm.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Final

from heapwright.automata.model_checking import Abstraction, Checker, Move, Safe, is_inductive
from heapwright.automata.word import Word, WordAutomaton, singleton
from heapwright.budget import Budget
from heapwright.concrete.interpreter import Infeasible
from heapwright.engines.words.encoding import Precision, Skeleton, decode
from heapwright.engines.words.paths import Walker
from heapwright.engines.words.rewriting import END, HEAP_WORDS, Rewriting
from heapwright.forms.commands import Branch
from heapwright.forms.expressions import Constant
from heapwright.forms.flow import expressions_of
from heapwright.forms.program import Program
from heapwright.result import GaveUp, Result, Stats
from heapwright.shape.task import Alarm, Task

_START: Final = "start"


class _System:
    def __init__(self, task: Task, precision: Precision, budget: Budget) -> None:
        self.walker = Walker(task.program, precision, budget)
        self._boot = self.walker.boot(task.function)
        self._rewritings: dict[Hashable, Rewriting] = {}

    def initial(self) -> Iterable[tuple[Hashable, WordAutomaton]]:
        return [(_START, singleton(()))]

    def moves(self, location: Hashable, configurations: WordAutomaton) -> Iterable[Move[WordAutomaton]]:
        try:
            state = decode(location, self._boot) if isinstance(location, Skeleton) else self._boot.copy()
        except Infeasible:
            return []
        letters = [letter for letter in configurations.alphabet() if letter != END]
        alphabet = frozenset(letters)
        moves: dict[Hashable, Move[WordAutomaton]] = {}
        for path in self.walker.paths(state, configurations):
            key = (path.before, path.after, alphabet)
            if key not in self._rewritings:
                self._rewritings[key] = Rewriting(path.before, path.after, letters)
            moves[key, path.skeleton] = Move(self._rewritings[key], path.skeleton, path.fault)
        return sorted(moves.values(), key=lambda move: move.target is not None)

    def widens(self, location: Hashable) -> bool:
        return True


def _thresholds(program: Program) -> list[int]:
    """The program's constants, the neighbours of those that it tests, and the limits of the types."""
    found = {0, 1, -(1 << 300), 1 << 300}
    for bits in (8, 16, 32, 64):
        found |= {-(1 << bits - 1), (1 << bits - 1) - 1, (1 << bits) - 1}
    for function in [program.initialiser, *program.functions.values()]:
        for command in function.code:
            tested = isinstance(command, Branch)
            for part in expressions_of(command) if tested else command.reads():
                if isinstance(part, Constant):
                    found |= {part.value - 1, part.value, part.value + 1} if tested else {part.value}
    return sorted(found)


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._precision = Precision(_thresholds(task.program), False, False)
        self._attempt: tuple[_System, Checker[WordAutomaton, Word]] | None = None

    def run(self, budget: Budget) -> Result:
        while True:
            if self._attempt is None:
                system = _System(self._task, self._precision, budget)
                predicates: list[WordAutomaton] | None = None
                if self._task.options.abstraction == "predicate":
                    predicates = []
                self._attempt = system, Checker(system, Abstraction(HEAP_WORDS, 0, predicates))
            system, checker = self._attempt
            system.walker.budget = budget
            outcome = checker.run(budget)
            if isinstance(outcome, Safe):
                return self._proved(system, outcome.invariant, checker.steps, budget)
            fault = outcome.moves[-1].label
            assert isinstance(fault, GaveUp)
            self._sharpen(fault)

    def _sharpen(self, fault: GaveUp) -> None:
        precision = self._precision
        if isinstance(fault, Alarm) and fault.id == "leak" and not precision.keeps_dead:
            self._precision = precision._replace(keeps_dead=True)
        elif isinstance(fault, Alarm) and not precision.keeps_order:
            self._precision = precision._replace(keeps_order=True)
        else:
            raise fault
        self._attempt = None

    def _proved(
        self, system: _System, held: dict[Hashable, WordAutomaton], steps: int, budget: Budget
    ) -> Result:
        if not is_inductive(system, HEAP_WORDS, held, budget):
            raise AssertionError("the invariant did not pass its check")
        result = Result("", "proved", stats=Stats("words", len(held), steps))
        if self._task.options.show_invariants or self._task.options.pictures:
            from heapwright.engines.words.display import invariants

            return result._replace(invariants=invariants(self._task.program, held))
        return result
