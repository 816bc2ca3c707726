"""Proves a heap program by abstract regular model checking, with a skeleton as each control location.

A fault that the automata's abstraction made up is refined away by the checker. One that the words really
reach may still come from what the encoding forgets of numbers and dead variables, so it is tried again with a
more precise encoding before it becomes an alarm.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Final, cast

from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.relevance import without_irrelevant_numbers
from heapwright.analysis.scalars import Thresholds, constants_in
from heapwright.analysis.task import Alarm, Task
from heapwright.automata.model_checking import Abstraction, Checker, Guard, Move, Safe, is_inductive
from heapwright.automata.word import Word, WordAutomaton, singleton
from heapwright.budget import Budget
from heapwright.engines.words.decoding import decode
from heapwright.engines.words.encoding import Precision, Skeleton
from heapwright.engines.words.paths import Walker
from heapwright.engines.words.rewriting import END, HEAP_WORDS, Rewriting
from heapwright.result import GaveUp, Result, Stats
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import State

if TYPE_CHECKING:
    from heapwright.engines.words.goals import Goals
    from heapwright.forms.obligation import Goal

_MOST_REFINEMENTS: Final = 12


class _Diverges(GaveUp):
    pass


class _Abstraction(Abstraction[WordAutomaton, Word]):
    def refine(self, spurious: WordAutomaton) -> None:
        if self.refinements >= _MOST_REFINEMENTS * (1 if self.predicates is None else 4):
            raise _Diverges(
                "`words` found no regular invariant; the proof may depend on the length of a list"
            )
        super().refine(spurious)


class _System:
    """A location is a skeleton, or the number of a first state. `open` are the goals still hoped for."""

    def __init__(
        self, task: Task, goals: Goals | None, open: list[Goal], precision: Precision, budget: Budget
    ) -> None:
        self._goals, self._open = goals, open
        self.rewritings: dict[Hashable, Rewriting] = {}
        self.walker = Walker(task.program, precision, budget)
        self._boot = self.walker.boot(task.function)
        self._first = [(self._boot, singleton(()))]
        if goals is not None:
            from heapwright.engines.words.contract_paths import ContractWalker
            from heapwright.engines.words.entry import entry_heaps

            self.walker = walker = ContractWalker(task.program, precision, budget, goals)
            self._first = entry_heaps(self._boot.copy(), goals)
            for state, _ in self._first:
                walker.begin(state)

    def initial(self) -> Iterable[tuple[Hashable, WordAutomaton]]:
        return [(number, words) for number, (_, words) in enumerate(self._first)]

    def moves(self, location: Hashable, configurations: WordAutomaton) -> Iterable[Move[WordAutomaton]]:
        letters = [letter for letter in configurations.alphabet() if letter != END]
        if not isinstance(location, Skeleton):
            return self._statements(self._first[cast(int, location)][0].copy(), configurations, letters)
        if not location.frames and self._goals is not None:
            violations = self._goals.violations
            return [Move(Guard(violations(goal, location, letters)), None, goal) for goal in self._open]
        try:
            state = decode(location, self._boot)
        except Infeasible:
            return []
        return self._statements(state, configurations, letters)

    def _statements(
        self, state: State, words: WordAutomaton, letters: list[Hashable]
    ) -> list[Move[WordAutomaton]]:
        alphabet = frozenset(letters)
        moves: dict[Hashable, Move[WordAutomaton]] = {}
        for path in self.walker.paths(state, words):
            key = (path.before, path.after, alphabet)
            if key not in self.rewritings:
                self.rewritings[key] = Rewriting(path.before, path.after, letters)
            moves[key, path.skeleton] = Move(self.rewritings[key], path.skeleton, path.fault)
        return sorted(moves.values(), key=lambda move: move.target is not None)

    def widens(self, location: Hashable) -> bool:
        return True


class Prover:
    def __init__(self, task: Task) -> None:
        self._task = task = without_irrelevant_numbers(task)
        self._goals: Goals | None = None
        self._open: list[Goal] = []
        tested, copied = constants_in(task.program)
        if task.obligation is not None:
            from heapwright.engines.words import goals

            self._goals = goals.Goals(task.obligation)
            self._open = list(self._goals.attempted)
            tested += [feature.other for feature in self._goals.features]
        self._precision = Precision(Thresholds(tested, [0, 1, *copied]), False, False)
        self._attempt: tuple[_System, Checker[WordAutomaton, Word]] | None = None

    def run(self, budget: Budget) -> Result:
        while True:
            if self._attempt is None:
                system = _System(self._task, self._goals, self._open, self._precision, budget)
                by_predicates = self._task.options.abstraction == "predicate"
                self._attempt = (
                    system,
                    Checker(system, _Abstraction(HEAP_WORDS, 0, [] if by_predicates else None)),
                )
            system, checker = self._attempt
            system.walker.budget = budget
            try:
                outcome = checker.run(budget)
            except _Diverges:
                if not self._open:
                    raise
                self._open, self._attempt = [], None
                continue
            if isinstance(outcome, Safe):
                return self._proved(system, outcome.invariant, checker.steps, budget)
            self._recover(outcome.moves[-1].label)

    def _recover(self, fault: object) -> None:
        """Sharpens the encoding if that may help. Otherwise a goal is given up, or the proof."""
        precision = self._precision
        if isinstance(fault, GaveUp) and not isinstance(fault, Alarm):
            raise fault
        if isinstance(fault, Alarm) and fault.id == "leak" and not precision.keeps_dead:
            self._precision = precision._replace(keeps_dead=True)
        elif not precision.keeps_order:
            self._precision = precision._replace(keeps_order=True)
        elif not isinstance(fault, Alarm):
            self._open[:] = [goal for goal in self._open if goal is not fault]
            return
        else:
            raise fault
        self._attempt = None

    def _proved(
        self, system: _System, held: dict[Hashable, WordAutomaton], steps: int, budget: Budget
    ) -> Result:
        system.rewritings.clear()
        if not is_inductive(system, HEAP_WORDS, held, budget):
            raise NotInductive
        obligation, proved = self._task.obligation, {goal.name for goal in self._open}
        parts = [
            goal.part(True) if goal.name in proved else goal.part(False, "`words` cannot show it")
            for goal in (obligation.goals if obligation else ())
        ]
        result = Result("", "proved", stats=Stats("words", len(held), steps), functions=tuple(parts))
        if self._task.options.show_invariants or self._task.options.pictures:
            from heapwright.engines.words.display import invariants

            return result._replace(invariants=invariants(self._task.program, held))
        return result
