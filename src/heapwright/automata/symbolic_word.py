# compiled: monadic
"""Deterministic word automata over bit vectors, for WS1S.

A set has a 1 at each of its positions. A position is the least member of a set, and undefined if that is
empty. Truth values are read before the word, by the diagram that picks the first state.
"""

from __future__ import annotations

from typing import Final

from heapwright.automata import formula as logic
from heapwright.automata.formula import FALSE, TRUE, UNDEFINED
from heapwright.automata.mtbdd import Diagrams, Extraction, Pairing, Renaming, Subsets, leaf
from heapwright.automata.symbolic import Example, SymbolicAutomaton, arguments
from heapwright.budget import Budget


class SymbolicWordAutomaton(SymbolicAutomaton):
    """`moves[q]` is the diagram of the successors of state `q`, and `values[q]` its value."""

    def __init__(self, diagrams: Diagrams, start: int, moves: list[int], values: list[int]) -> None:
        super().__init__(len(moves))
        self.diagrams = diagrams
        self.start = start
        self.moves = moves
        self.values = values

    def _sink(self, value: int) -> int:
        for state in range(self.size):
            if self.moves[state] == leaf(state) and self.values[state] == value:
                return state
        return -1

    def revalue(self, table: list[int], budget: Budget) -> SymbolicAutomaton:
        values = [table[value] for value in self.values]
        result = SymbolicWordAutomaton(self.diagrams, self.start, self.moves, values)
        return result if len(set(table)) == len(table) else result.minimise(budget)

    def product(
        self, mine: list[int], other: SymbolicAutomaton, theirs: list[int], table: list[int], budget: Budget
    ) -> SymbolicAutomaton:
        assert isinstance(other, SymbolicWordAutomaton)
        pairs = Pairing(self.diagrams, mine, other.diagrams, theirs, budget)
        pairs.absorb(self._sink(UNDEFINED), other._sink(UNDEFINED))
        start = pairs.apply(self.start, other.start)
        moves: list[int] = []
        values: list[int] = []
        while len(moves) < len(pairs.firsts):
            first, second = pairs.firsts[len(moves)], pairs.seconds[len(moves)]
            moves.append(pairs.apply(self.moves[first], other.moves[second]))
            values.append(table[3 * self.values[first] + other.values[second]])
        return SymbolicWordAutomaton(pairs.result, start, moves, values).minimise(budget)

    def project(self, level: int, budget: Budget) -> SymbolicAutomaton:
        sets = Subsets(self.diagrams, self.size, level, self._sink(UNDEFINED), self._sink(TRUE), budget)
        values = self._values_beyond(level, budget)
        known = {state: sets.of(move) for state, move in enumerate(self.moves)}
        reached = Extraction(sets.result)
        start = reached.of(sets.of(self.start))
        moves: list[int] = []
        while len(moves) < len(reached.values):
            budget.spend()
            moves.append(reached.of(_move(reached.values[len(moves)], sets, known)))
        for number in range(self.size, len(sets.firsts)):
            values.append(max(values[sets.firsts[number]], values[sets.seconds[number]]))
        values = [values[number] for number in reached.values]
        return SymbolicWordAutomaton(reached.result, start, moves, values).minimise(budget)

    def _values_beyond(self, level: int, budget: Budget) -> list[int]:
        """The quantified set may go on where the other variables have ended."""
        values = list(self.values)
        before: list[list[int]] = [[] for _ in values]
        for state, move in enumerate(self.moves):
            before[self.diagrams.evaluate(move, 0)].append(state)
            before[self.diagrams.evaluate(move, 1 << level)].append(state)
        budget.spend(self.size // 8)
        stack = list(range(self.size))
        while stack:
            state = stack.pop()
            for earlier in before[state]:
                if values[earlier] < values[state]:
                    values[earlier] = values[state]
                    stack.append(earlier)
        return values

    def minimise(self, budget: Budget) -> SymbolicWordAutomaton:
        classes, count = self.values, len(set(self.values))
        settled = False
        while True:
            budget.spend(1 + len(self.diagrams.levels) // 8)
            renamed = Renaming(self.diagrams, classes)
            numbers: dict[int, int] = {}
            finer: list[int] = []
            for state, move in enumerate(self.moves):
                finer.append(numbers.setdefault(renamed.of(move) * 3 + self.values[state], len(numbers)))
            if len(numbers) == self.size:
                return self
            if settled and len(numbers) == count:
                moves, values = [key // 3 for key in numbers], [key % 3 for key in numbers]
                return SymbolicWordAutomaton(renamed.result, renamed.of(self.start), moves, values)
            # From now on classes are numbered by their first state, so equal partitions are equal lists.
            classes, count, settled = finer, len(numbers), True

    def example(self, value: int, budget: Budget) -> Example | None:
        came_from = {state: (-1, letter) for state, letter in self.diagrams.letters(self.start).items()}
        queue = list(came_from)
        for state in queue:
            budget.spend()
            if self.values[state] == value:
                letters: list[int] = []
                while state >= 0:
                    state, letter = came_from[state]
                    letters.append(letter)
                return Example(letters.pop(), dict(enumerate(reversed(letters))))
            for target, letter in self.diagrams.letters(self.moves[state]).items():
                if target not in came_from:
                    came_from[target] = (state, letter)
                    queue.append(target)
        return None


def _move(number: int, sets: Subsets, known: dict[int, int]) -> int:
    """The successors of a set are the union of those of its two halves."""
    move = known.get(number)
    if move is None:
        move = sets.apply(_move(sets.firsts[number], sets, known), _move(sets.seconds[number], sets, known))
        known[number] = move
    return move


# The state of an atom is a phase, and the number of letters read since the first argument of the phase.
_WAITING: Final = 0
_AFTER_FIRST: Final = 1
_AFTER_SECOND: Final = 2
_HOLDS: Final = (3, 0)
_FAILS: Final = (4, 0)


def _step(kind: str, constant: int, state: tuple[int, int], bits: int) -> tuple[int, int]:
    phase, distance = state
    if state in (_HOLDS, _FAILS):
        return state
    if kind == logic.EVERYWHERE:
        return state if constant >> bits & 1 else _FAILS
    if kind == logic.POSITION:
        return _HOLDS if bits else state
    if kind == logic.MEMBER:
        if phase == _WAITING and not bits & 1:
            return state
        return (_AFTER_FIRST, distance + 1) if distance < constant else _HOLDS if bits & 2 else _FAILS
    phase |= bits
    if phase != _AFTER_FIRST | _AFTER_SECOND:
        return (phase, min(distance + 1, abs(constant) + 1)) if phase else state
    gap = -distance if state[0] == _AFTER_SECOND else distance
    return _HOLDS if (constant == gap if kind == logic.EQUAL else constant < gap) else _FAILS


def word_atom(kind: str, constant: int, levels: list[int], budget: Budget) -> SymbolicAutomaton:
    diagrams = Diagrams()
    if kind == logic.TRUTH:
        return SymbolicWordAutomaton(diagrams, diagrams.node(0, 1, 3), [1, 3], [FALSE, TRUE])
    states = [(_WAITING, 0)]
    numbers = {states[0]: 0}
    moves: list[int] = []

    def successor(letter: int) -> int:
        state = _step(kind, constant, states[len(moves)], arguments(letter, levels))
        if state not in numbers:
            numbers[state] = len(states)
            states.append(state)
        return numbers[state]

    while len(moves) < len(states):
        moves.append(diagrams.tabulate(max(levels, default=-1) + 1, successor))
    # A state has the value at which zeros settle. They never lead to an earlier state that is still open.
    undecided = TRUE if kind == logic.EVERYWHERE else UNDEFINED
    values = [TRUE if state == _HOLDS else FALSE if state == _FAILS else undecided for state in states]
    for number in reversed(range(len(states))):
        values[number] = values[diagrams.evaluate(moves[number], 0)]
    return SymbolicWordAutomaton(diagrams, leaf(0), moves, values)
