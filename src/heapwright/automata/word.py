# compiled: automata
"""Nondeterministic automata on finite words.

An automaton never changes once it is made. Its states are 0 to `size - 1`, and a set of them is an
integer (see `bits`). A symbol is any hashable value but `None`, which stands for the empty word.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from heapwright.automata.bits import gather, keeping, mask_of, members
from heapwright.budget import Budget

Word = tuple[Hashable, ...]
Row = dict[Hashable, int]  #: for each symbol that a state reads, the nonempty set of its successors


class WordAutomaton:
    def __init__(self, initial: int, rows: list[Row], finals: int) -> None:
        self.initial = initial
        self.rows = rows
        self.finals = finals
        self.size = len(rows)
        self._reversed: WordAutomaton | None = None

    def __repr__(self) -> str:
        return f"WordAutomaton({self.initial:#b}, {self.rows}, {self.finals:#b})"

    def alphabet(self) -> list[Hashable]:
        return list(dict.fromkeys([symbol for row in self.rows for symbol in row]))

    def edges(self) -> list[tuple[int, Hashable, int]]:
        return [
            (source, symbol, target)
            for source, row in enumerate(self.rows)
            for symbol, targets in row.items()
            for target in members(targets)
        ]

    def row_of(self, states: int) -> Row:
        """What a set of states reads. The caller must not change it."""
        if states and not states & (states - 1):
            return self.rows[states.bit_length() - 1]
        union: Row = {}
        for state in members(states):
            for symbol, targets in self.rows[state].items():
                union[symbol] = union.get(symbol, 0) | targets
        return union

    def accepts(self, word: Iterable[Hashable]) -> bool:
        states = self.initial
        for symbol in word:
            states = self.row_of(states).get(symbol, 0)
        return bool(states & self.finals)

    def witness(self) -> Word | None:
        """A shortest accepted word."""
        seen = self.initial
        queue: list[tuple[int, Word]] = [(state, ()) for state in members(seen)]
        for state, word in queue:
            if self.finals >> state & 1:
                return word
            for symbol, targets in self.rows[state].items():
                if targets & ~seen:
                    queue.extend([(target, (*word, symbol)) for target in members(targets & ~seen)])
                    seen |= targets
        return None

    def is_empty(self) -> bool:
        return not closure(self.initial, self._successors()) & self.finals

    def _successors(self) -> list[int]:
        table = []
        for row in self.rows:
            union = 0
            for targets in row.values():
                union |= targets
            table.append(union)
        return table

    def trim(self) -> WordAutomaton:
        """The same language, with only the states that occur in some accepting run."""
        successors = self._successors()
        predecessors = [0] * self.size
        for state, targets in enumerate(successors):
            for target in members(targets):
                predecessors[target] |= 1 << state
        useful = members(closure(self.initial, successors) & closure(self.finals, predecessors))
        return self if len(useful) == self.size else self.quotient(keeping(useful, self.size))

    def quotient(self, classes: list[int]) -> WordAutomaton:
        """Renames each state to its class, which can only add words. A class of -1 deletes the state."""
        bits = [1 << number if number >= 0 else 0 for number in classes]
        rows: list[Row] = [{} for _ in range(max(classes, default=-1) + 1)]
        for state, number in enumerate(classes):
            if number >= 0:
                row = rows[number]
                for symbol, targets in self.rows[state].items():
                    renamed = gather(targets, bits)
                    if renamed:
                        row[symbol] = row.get(symbol, 0) | renamed
        return WordAutomaton(gather(self.initial, bits), rows, gather(self.finals, bits))

    def relabel(self, rename: Callable[[Hashable], Hashable]) -> WordAutomaton:
        """Symbols that are renamed to `None` are erased."""
        rows: list[Row] = [{} for _ in self.rows]
        for state, row in enumerate(rows):
            for symbol, targets in self.rows[state].items():
                renamed = rename(symbol)
                row[renamed] = row.get(renamed, 0) | targets
        return without_epsilon(self.initial, rows, self.finals)

    def reverse(self) -> WordAutomaton:
        if self._reversed is None:
            rows: list[Row] = [{} for _ in self.rows]
            for source, symbol, target in self.edges():
                row = rows[target]
                row[symbol] = row.get(symbol, 0) | 1 << source
            self._reversed = WordAutomaton(self.finals, rows, self.initial)
        return self._reversed

    def union(self, other: WordAutomaton) -> WordAutomaton:
        """The states of `other` follow those of `self`."""
        shift = self.size
        rows = [{symbol: targets << shift for symbol, targets in row.items()} for row in other.rows]
        initial, finals = self.initial | other.initial << shift, self.finals | other.finals << shift
        return WordAutomaton(initial, self.rows + rows, finals)

    def intersection(self, other: WordAutomaton, budget: Budget) -> WordAutomaton:
        pairs = Pairs(other.size)
        initial = pairs.of(self.initial, other.initial)
        rows: list[Row] = []
        for first, second in pairs.found:
            mine, theirs = self.rows[first], other.rows[second]
            budget.spend(1 + len(mine) // 8)
            rows.append({s: pairs.of(targets, theirs[s]) for s, targets in mine.items() if s in theirs})
        return WordAutomaton(initial, rows, pairs.within(self.finals, other.finals)).trim()


class Pairs:
    """Numbers the pairs of states of a product as they are met. `found` grows while it is walked."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._sets: dict[int, int] = {}
        self._bits: dict[int, int] = {}
        self.found: list[tuple[int, int]] = []

    def of(self, firsts: int, seconds: int) -> int:
        """The set of all pairs of a state of `firsts` and a state of `seconds`."""
        key = firsts << self._width | seconds
        mask = self._sets.get(key)
        if mask is None:
            mask = 0
            for first in members(firsts):
                for second in members(seconds):
                    bit = self._bits.get(first * self._width + second)
                    if bit is None:
                        bit = self._bits[first * self._width + second] = 1 << len(self.found)
                        self.found.append((first, second))
                    mask |= bit
            self._sets[key] = mask
        return mask

    def within(self, firsts: int, seconds: int) -> int:
        """Like `of`, among the pairs found so far."""
        return mask_of([n for n, pair in enumerate(self.found) if firsts >> pair[0] & seconds >> pair[1] & 1])


class WordBuilder:
    """Makes an automaton whose states are named by any hashable values. An edge may read `None`."""

    def __init__(self) -> None:
        self.states: dict[Hashable, int] = {}
        self._rows: list[Row] = []

    def state(self, name: Hashable) -> int:
        number = self.states.setdefault(name, len(self._rows))
        if number == len(self._rows):
            self._rows.append({})
        return number

    def add(self, source: Hashable, symbol: Hashable, target: Hashable) -> None:
        row = self._rows[self.state(source)]
        row[symbol] = row.get(symbol, 0) | 1 << self.state(target)

    def build(self, initial: Iterable[Hashable], finals: Iterable[Hashable]) -> WordAutomaton:
        first = mask_of([self.state(name) for name in initial])
        last = mask_of([self.state(name) for name in finals])
        return without_epsilon(first, self._rows, last)


def closure(states: int, successors: list[int]) -> int:
    fresh = states
    while fresh:
        fresh = gather(fresh, successors) & ~states
        states |= fresh
    return states


def without_epsilon(initial: int, rows: list[Row], finals: int) -> WordAutomaton:
    """An automaton with the same states, from rows that may read `None`."""
    raw = WordAutomaton(initial, rows, finals)
    silent = [row.get(None, 0) for row in rows]
    if not any(silent):
        return raw
    closed: list[Row] = []
    for state, row in enumerate(rows):
        if silent[state]:
            reach = closure(1 << state, silent)
            row = {symbol: targets for symbol, targets in raw.row_of(reach).items() if symbol is not None}
            finals |= 1 << state if reach & finals else 0
        closed.append(row)
    return WordAutomaton(initial, closed, finals)


def singleton(word: Word) -> WordAutomaton:
    rows: list[Row] = [{symbol: 2 << index} for index, symbol in enumerate(word)]
    return WordAutomaton(1, [*rows, {}], 1 << len(word))
