# compiled: monadic
"""Deterministic bottom-up automata on binary trees of bit vectors, for WS2S.

A set has a 1 at each of its nodes. A position is a set of one node, and undefined otherwise. Truth values are
read after the tree, by a diagram that gives each state its value. `empty` is the empty tree's state.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Final

from heapwright.automata import formula as logic
from heapwright.automata.bits import classes_by
from heapwright.automata.formula import FALSE, TRUE, UNDEFINED
from heapwright.automata.mtbdd import Combination, Diagrams, Extraction, Pairing, Renaming, Subsets, leaf
from heapwright.automata.symbolic import Example, SymbolicAutomaton, arguments
from heapwright.budget import Budget


class _Values(Combination):
    table: list[int]

    def join(self, first: int, second: int) -> int:
        return self.table[3 * first + second]


class SymbolicTreeAutomaton(SymbolicAutomaton):
    """`moves[l][r]` is the diagram of the states above `l` and `r`; `values[q]` is one of `verdicts`."""

    def __init__(
        self, diagrams: Diagrams, empty: int, moves: list[list[int]], verdicts: Diagrams, values: list[int]
    ) -> None:
        super().__init__(len(moves))
        self.diagrams = diagrams
        self.empty = empty
        self.moves = moves
        self.verdicts = verdicts
        self.values = values

    def _undefined_sink(self) -> int:
        for state in range(self.size):
            if self.values[state] == leaf(UNDEFINED):
                around = self.moves[state] + [row[state] for row in self.moves]
                if around.count(leaf(state)) == len(around):
                    return state
        return -1

    def revalue(self, table: list[int], budget: Budget) -> SymbolicAutomaton:
        renamed = Renaming(self.verdicts, table)
        values = [renamed.of(value) for value in self.values]
        result = SymbolicTreeAutomaton(self.diagrams, self.empty, self.moves, renamed.result, values)
        return result if len(set(table)) == len(table) else result.minimise(budget)

    def product(
        self, mine: list[int], other: SymbolicAutomaton, theirs: list[int], table: list[int], budget: Budget
    ) -> SymbolicAutomaton:
        assert isinstance(other, SymbolicTreeAutomaton)
        pairs = Pairing(self.diagrams, mine, other.diagrams, theirs, budget)
        pairs.absorb(self._undefined_sink(), other._undefined_sink())
        empty = pairs.apply(leaf(self.empty), leaf(other.empty)) >> 1
        firsts, seconds = pairs.firsts, pairs.seconds
        moves: list[list[int]] = []
        while len(moves) < len(firsts):
            new = len(moves)
            budget.spend(1 + new // 4)
            first, second = firsts[new], seconds[new]
            for old in range(new):
                moves[old].append(
                    pairs.apply(self.moves[firsts[old]][first], other.moves[seconds[old]][second])
                )
            left, right = self.moves[first], other.moves[second]
            moves.append([pairs.apply(left[firsts[old]], right[seconds[old]]) for old in range(new + 1)])
        joint = _Values(self.verdicts, mine, other.verdicts, theirs, Diagrams(), budget)
        joint.table = table
        values = [joint.apply(self.values[firsts[n]], other.values[seconds[n]]) for n in range(len(moves))]
        return SymbolicTreeAutomaton(pairs.result, empty, moves, joint.result, values).minimise(budget)

    def project(self, level: int, budget: Budget) -> SymbolicAutomaton:
        sets = Subsets(self.diagrams, self.size, level, self._undefined_sink(), -1, budget)
        unions = _Unions(self, sets)
        reached = Extraction(sets.result)
        empty = self.empty
        for state in self._states_beyond(level):
            empty = sets.join(empty, state)
        reached.of(leaf(empty))
        found = reached.values
        moves: list[list[int]] = []
        while len(moves) < len(found):
            new = len(moves)
            budget.spend(1 + new // 2)
            for old in range(new):
                moves[old].append(reached.of(unions.move(found[old], found[new])))
            moves.append([reached.of(unions.move(found[new], found[old])) for old in range(new + 1)])
        verdicts, values = self._greatest_values(level, sets, budget)
        values = [values[number] for number in found]
        return SymbolicTreeAutomaton(reached.result, 0, moves, verdicts, values).minimise(budget)

    def _states_beyond(self, level: int) -> list[int]:
        """The quantified set may go on below the other variables."""
        states = [self.empty]
        for new, state in enumerate(states):
            for other in states[: new + 1]:
                for move in (self.moves[state][other], self.moves[other][state]):
                    for letter in (0, 1 << level):
                        target = self.diagrams.evaluate(move, letter)
                        if target not in states:
                            states.append(target)
        return states

    def _greatest_values(self, level: int, sets: Subsets, budget: Budget) -> tuple[Diagrams, list[int]]:
        """The value of each set of states. The level may be that of a truth value."""
        greatest = _Greatest(self.verdicts, level, budget)
        values = [greatest.of(value) for value in self.values]
        for number in range(self.size, len(sets.firsts)):
            values.append(greatest.apply(values[sets.firsts[number]], values[sets.seconds[number]]))
        return greatest.result, values

    def minimise(self, budget: Budget) -> SymbolicTreeAutomaton:
        classes = classes_by(self.values)
        while max(classes) + 1 < self.size:
            budget.spend(1 + (len(self.diagrams.levels) + self.size * self.size) // 8)
            renamed = Renaming(self.diagrams, classes)
            rows = [tuple([renamed.of(move) for move in row]) for row in self.moves]
            columns = list(zip(*rows, strict=True))
            finer = classes_by([(classes[state], rows[state], columns[state]) for state in range(self.size)])
            if finer == classes:
                kept = [classes.index(number) for number in range(max(classes) + 1)]
                moves = [[rows[left][right] for right in kept] for left in kept]
                values = [self.values[state] for state in kept]
                return SymbolicTreeAutomaton(
                    renamed.result, classes[self.empty], moves, self.verdicts, values
                )
            classes = finer
        return self

    def example(self, value: int, budget: Budget) -> Example | None:
        trees: dict[int, dict[str, int]] = {}
        queue = [(0, self.empty, -1, -1, 0)]
        while queue:
            _, state, left, right, letter = heappop(queue)
            if state in trees:
                continue
            tree = trees[state] = {} if left < 0 else _tree(letter, trees[left], trees[right])
            truths = self.verdicts.letters(self.values[state]).get(value)
            if truths is not None:
                return Example(truths, dict(tree.items()))
            budget.spend(len(trees))
            for other in trees:
                for left, right in ((state, other), (other, state)):
                    for target, letter in self.diagrams.letters(self.moves[left][right]).items():
                        if target not in trees:
                            heappush(queue, (1 + len(tree) + len(trees[other]), target, left, right, letter))
        return None


def _tree(letter: int, left: dict[str, int], right: dict[str, int]) -> dict[str, int]:
    tree = {"": letter}
    for step, subtree in (("0", left), ("1", right)):
        for path, bits in subtree.items():
            tree[step + path] = bits
    return tree


class _Greatest(Subsets):
    """Of several values only the greatest matters."""

    def __init__(self, source: Diagrams, level: int, budget: Budget) -> None:
        super().__init__(source, 0, level, -1, -1, budget)

    def join(self, first: int, second: int) -> int:
        return max(first, second)


class _Unions:
    """The moves above two sets of states are the union of those above their halves."""

    def __init__(self, automaton: SymbolicTreeAutomaton, sets: Subsets) -> None:
        self._moves = [[sets.of(move) for move in row] for row in automaton.moves]
        self._sets = sets
        self._known: dict[int, int] = {}

    def move(self, left: int, right: int) -> int:
        sets, singles = self._sets, len(self._moves)
        if left < singles and right < singles:
            return self._moves[left][right]
        key = left << 30 | right
        move = self._known.get(key)
        if move is None:
            if left < singles:
                move = sets.apply(self.move(left, sets.firsts[right]), self.move(left, sets.seconds[right]))
            else:
                move = sets.apply(self.move(sets.firsts[left], right), self.move(sets.seconds[left], right))
            self._known[key] = move
        return move


#: The positions among an atom's arguments that lie below, whether it holds, and the arguments at the top.
_State = tuple[int, bool, int]
_BROKEN: Final[_State] = (-1, False, 0)


def _positions(kind: str) -> int:
    return 0 if kind == logic.EVERYWHERE else 3 if kind in (logic.EQUAL, logic.LESS, logic.CHILD) else 1


def _step(kind: str, constant: int, left: _State, right: _State, bits: int) -> _State:
    below, here = left[0] | right[0], bits & _positions(kind)
    if below < 0 or left[0] & right[0] or below & here:
        return _BROKEN
    holds = left[1] or right[1]
    if kind == logic.EVERYWHERE:
        holds = left[1] and right[1] and bool(constant >> bits & 1)
    elif kind == logic.ROOT:
        holds = bool(bits)
    elif bits & 1 and kind == logic.CHILD:
        holds = bool((right[2] if constant else left[2]) & 2)
    elif bits & 1:
        holds = kind == logic.POSITION or bool((below if kind == logic.LESS else bits) & 2)
    return below | here, holds, bits & 2 if kind == logic.CHILD else 0


def tree_atom(kind: str, constant: int, levels: list[int], budget: Budget) -> SymbolicAutomaton:
    diagrams, verdicts = Diagrams(), Diagrams()
    if kind == logic.TRUTH:
        return SymbolicTreeAutomaton(
            diagrams, 0, [[leaf(0)]], verdicts, [verdicts.node(0, leaf(FALSE), leaf(TRUE))]
        )
    states: list[_State] = [(0, kind == logic.EVERYWHERE, 0)]

    def move(left: int, right: int) -> int:
        def successor(letter: int) -> int:
            state = _step(kind, constant, states[left], states[right], arguments(letter, levels))
            if state not in states:
                states.append(state)
            return states.index(state)

        return diagrams.tabulate(max(levels, default=-1) + 1, successor)

    moves: list[list[int]] = []
    while len(moves) < len(states):
        new = len(moves)
        for old in range(new):
            moves[old].append(move(old, new))
        moves.append([move(new, old) for old in range(new + 1)])
    values = [
        leaf(UNDEFINED if seen != _positions(kind) else TRUE if holds else FALSE) for seen, holds, _ in states
    ]
    return SymbolicTreeAutomaton(diagrams, 0, moves, verdicts, values).minimise(budget)
