"""What a piece of program does to the word of a heap, as transducers.

A heap's word has one run of letters for each marked cell, each closed by `END`. A statement looks only at
the first few letters of some runs, and may add letters and join runs. That is one transducer that takes off
the letters that were read, and another that puts in the new ones. In between, what is left of the runs may
have to change places, which no transducer can do, so that is done on the automaton (Bouajjani, Habermehl,
Moro, Vojnar, TACAS 2005).
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Final

from heapwright.automata.bits import classes_by, gather, members
from heapwright.automata.word import Row, WordAutomaton, closure
from heapwright.automata.word_family import WORDS
from heapwright.automata.word_transducer import WordTransducer
from heapwright.budget import Budget

END: Final = "|"

#: Letters and `END`s, and integers that stand for any letters at all: the rest of the run of that number.
Template = tuple[Hashable, ...]


class Rewriting:
    """Turns the words that match `before` into `after`. Rests that `after` leaves out are dropped."""

    def __init__(self, before: Template, after: Template, letters: Sequence[Hashable]) -> None:
        wanted = [item for item in after if isinstance(item, int)]
        kept = [item for item in before if item in wanted]
        self._before = _spelling(before, wanted, letters)
        self._after = _spelling(after, wanted, letters)
        self._order = [kept.index(rest) for rest in wanted]

    def image(self, source: WordAutomaton, budget: Budget) -> WordAutomaton:
        rests = self._before.inverse().image(source, budget)
        return self._after.image(_permuted(rests, self._order, budget), budget)

    def sources(self, within: WordAutomaton, reaching: WordAutomaton, budget: Budget) -> WordAutomaton:
        back = sorted(range(len(self._order)), key=self._order.__getitem__)
        rests = _permuted(self._after.inverse().image(reaching, budget), back, budget)
        return self._before.image(rests, budget).intersection(within, budget)


def _spelling(template: Template, kept: list[int], letters: Sequence[Hashable]) -> WordTransducer:
    """From the kept rests, each closed by `END`, to the template with them filled in."""
    rows: list[Row] = []
    for state, item in enumerate(template):
        here, following = 1 << state, 2 << state
        if not isinstance(item, int):
            rows.append({(None, item): following})
        elif item in kept:
            rows.append({(END, None): following, **{(letter, letter): here for letter in letters}})
        else:
            rows.append({(None, None): following, **{(None, letter): here for letter in letters}})
    return WordTransducer(WordAutomaton(1, [*rows, {}], 1 << len(rows)))


def _inner_successors(automaton: WordAutomaton) -> list[int]:
    table = [0] * automaton.size
    for state, row in enumerate(automaton.rows):
        for symbol, targets in row.items():
            if symbol != END:
                table[state] |= targets
    return table


def _permuted(automaton: WordAutomaton, order: list[int], budget: Budget) -> WordAutomaton:
    """Run `n` of the result is run `order[n]`. With the states between them fixed, runs are independent."""
    if order == sorted(order) or not automaton.size:
        return automaton
    automaton = WORDS.normalise(automaton, budget)
    inner, closing = _inner_successors(automaton), [row.get(END, 0) for row in automaton.rows]
    inside = [closure(1 << state, inner) for state in range(automaton.size)]
    ways = [[0]]
    for _ in order:
        ways = [[*way, state] for way in ways for state in members(gather(inside[way[-1]], closing))]
        budget.spend(len(ways))
    rows: list[Row] = [{}]
    initial = 0
    for way in ways:
        following = 1
        for run in reversed(order):
            states = members(inside[way[run]])
            bits = {1 << state: 1 << len(rows) + number for number, state in enumerate(states)}
            for state in states:
                row = {symbol: bits[to] for symbol, to in automaton.rows[state].items() if symbol != END}
                rows.append({**row, END: following} if closing[state] == 1 << way[run + 1] else row)
            following = bits[1 << way[run]]
            budget.spend(len(states))
        initial |= following
    return WordAutomaton(initial, rows, 1).trim()


def run_starts(automaton: WordAutomaton) -> list[int]:
    """The states at which each run may begin, and last those after the whole word."""
    inner, closing = _inner_successors(automaton), [row.get(END, 0) for row in automaton.rows]
    starts = [automaton.initial]
    while following := gather(closure(starts[-1], inner), closing):
        starts.append(following)
    return starts


def _within_runs(automaton: WordAutomaton, classes: list[int]) -> list[int]:
    """Collapsing states of different runs would give words with too many or too few of them."""
    inner = _inner_successors(automaton)
    runs = [0] * automaton.size
    for number, start in enumerate(run_starts(automaton)):
        for state in members(closure(start, inner)):
            runs[state] = number
    return classes_by(list(zip(runs, classes, strict=True)))


HEAP_WORDS: Final = WORDS._replace(
    height_classes=lambda a, height, budget: _within_runs(a, WORDS.height_classes(a, height, budget)),
    predicate_classes=lambda a, predicates, budget: _within_runs(
        a, WORDS.predicate_classes(a, predicates, budget)
    ),
)
