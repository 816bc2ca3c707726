"""A heap program as a system of regular model checking: skeletons are locations, and paths are moves.

The label of a move that leads nowhere is the fault that it meets, or the goal that it violates.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, cast

from heapwright.analysis.task import Task
from heapwright.automata.model_checking import Guard, Move
from heapwright.automata.word import WordAutomaton, singleton
from heapwright.budget import Budget
from heapwright.engines.words.decoding import decode
from heapwright.engines.words.encoding import Precision, Skeleton
from heapwright.engines.words.paths import Walker
from heapwright.engines.words.rewriting import END, Rewriting
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import State

if TYPE_CHECKING:
    from heapwright.engines.words.goals import Goals
    from heapwright.forms.obligation import Goal


class HeapSystem:
    """A location is a skeleton, or the number of a first state. `open` are the goals still hoped for."""

    def __init__(
        self, task: Task, goals: Goals | None, open: list[Goal], precision: Precision, budget: Budget
    ) -> None:
        self._goals, self.open, self.precision = goals, open, precision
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
            return [Move(Guard(violations(goal, location, letters)), None, goal) for goal in self.open]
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
