# compiled: automata
"""Finite transducers on words: automata whose symbols are pairs of what is read and what is written.

Either half of a pair may be `None`, so a transducer can insert and delete.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import cast

from heapwright.automata.bits import members
from heapwright.automata.word import Pairs, Row, Word, WordAutomaton, WordBuilder, without_epsilon
from heapwright.budget import Budget

Pair = tuple[Hashable, Hashable]


class WordTransducer:
    def __init__(self, automaton: WordAutomaton) -> None:
        self.automaton = automaton
        self._inverse: WordTransducer | None = None
        #: For each state and each symbol read, what may be written and the states that follow.
        self._moves: list[dict[Hashable, list[tuple[Hashable, int]]]] = []
        for row in automaton.rows:
            moves: dict[Hashable, list[tuple[Hashable, int]]] = {}
            for pair, targets in row.items():
                read, written = cast(Pair, pair)
                moves.setdefault(read, []).append((written, targets))
            self._moves.append(moves)

    def inverse(self) -> WordTransducer:
        if self._inverse is None:
            self._inverse = WordTransducer(self.automaton.relabel(_swapped))
        return self._inverse

    def domain(self) -> WordAutomaton:
        """The words that can become something, with the transducer's own states."""
        return self.automaton.relabel(lambda pair: cast(Pair, pair)[0])

    def image(self, source: WordAutomaton, budget: Budget) -> WordAutomaton:
        """All that the words of `source` can become."""
        pairs = Pairs(self.automaton.size)
        initial = pairs.of(source.initial, self.automaton.initial)
        rows: list[Row] = []
        for state, own in pairs.found:
            moves = self._moves[own]
            row: Row = {}
            for read, targets in source.rows[state].items():
                choices = moves.get(read)
                if choices is not None:
                    for written, following in choices:
                        row[written] = row.get(written, 0) | pairs.of(targets, following)
            if None in moves:
                for written, following in moves[None]:
                    row[written] = row.get(written, 0) | pairs.of(1 << state, following)
            budget.spend(1 + len(row) // 4)
            rows.append(row)
        return without_epsilon(initial, rows, pairs.within(source.finals, self.automaton.finals)).trim()

    def sources(self, within: WordAutomaton, reaching: WordAutomaton, budget: Budget) -> WordAutomaton:
        """The words of `within` that can become one of `reaching`."""
        return self.inverse().image(reaching, budget).intersection(within, budget)

    def then(self, other: WordTransducer, budget: Budget) -> WordTransducer:
        """The composition: `other` reads what this one writes."""
        builder = WordBuilder()
        first, second = self.automaton, other.automaton
        for source, pair, target in first.edges():
            budget.spend(second.size)
            read, middle = cast(Pair, pair)
            for state, moves in enumerate(other._moves):
                for written, following in [(None, 1 << state)] if middle is None else moves.get(middle, []):
                    symbol = None if read is None and written is None else (read, written)
                    for successor in members(following):
                        builder.add((source, state), symbol, (target, successor))
        for source, pair, target in second.edges():
            if cast(Pair, pair)[0] is None:
                for state in range(first.size):
                    builder.add((state, source), pair, (state, target))
        initial = [(p, q) for p in members(first.initial) for q in members(second.initial)]
        finals = [(p, q) for p in members(first.finals) for q in members(second.finals)]
        return WordTransducer(builder.build(initial, finals).trim())

    def relates(self, before: Word, after: Word) -> bool:
        """Decided by a plain search that shares nothing with `image`, so that it can check its results."""
        stack = [(state, 0, 0) for state in members(self.automaton.initial)]
        seen = set(stack)
        while stack:
            state, read, written = stack.pop()
            if read == len(before) and written == len(after) and self.automaton.finals >> state & 1:
                return True
            for taken in [None, *before[read : read + 1]]:
                for given in [None, *after[written : written + 1]]:
                    for target in members(self.automaton.rows[state].get((taken, given), 0)):
                        following = (target, read + int(taken is not None), written + int(given is not None))
                        if following not in seen:
                            seen.add(following)
                            stack.append(following)
        return False


def _swapped(pair: Hashable) -> Hashable:
    read, written = cast(Pair, pair)
    return written, read
