# compiled: automata
"""The subset construction on word automata: determinisation, complement, minimisation and inclusion.

Inclusion keeps only an antichain of the subsets (De Wulf, Doyen, Henzinger, Raskin, CAV 2006).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from heapwright.automata.bits import add_minimal, mask_of, members
from heapwright.automata.word import Row, Word, WordAutomaton
from heapwright.budget import Budget


def determinise(automaton: WordAutomaton, budget: Budget) -> WordAutomaton:
    """State 0 is the initial one. There is no sink: a word that is not accepted may have no run."""
    subsets = [automaton.initial]
    bits = {automaton.initial: 1}
    rows: list[Row] = []
    for subset in subsets:
        row: Row = {}
        for symbol, targets in automaton.row_of(subset).items():
            bit = bits.get(targets)
            if bit is None:
                bit = bits[targets] = 1 << len(subsets)
                subsets.append(targets)
            row[symbol] = bit
        budget.spend(1 + len(row) * subset.bit_count() // 16)
        rows.append(row)
    return WordAutomaton(
        1, rows, mask_of([n for n, subset in enumerate(subsets) if subset & automaton.finals])
    )


def complement(automaton: WordAutomaton, alphabet: Iterable[Hashable], budget: Budget) -> WordAutomaton:
    """The words over the alphabet that are not accepted."""
    deterministic = determinise(automaton, budget)
    symbols = list(alphabet)
    sink = 1 << deterministic.size
    rows = [{symbol: row.get(symbol, sink) for symbol in symbols} for row in [*deterministic.rows, {}]]
    return WordAutomaton(1, rows, (2 * sink - 1) & ~deterministic.finals)


def future_classes(deterministic: WordAutomaton, length: int, budget: Budget) -> list[int]:
    """Groups the states that read and accept the same words up to this length (Moore's algorithm)."""
    order = {symbol: number for number, symbol in enumerate(deterministic.alphabet())}
    numbers: dict[tuple[int, ...], int] = {}
    classes: list[int] = []
    successors: list[list[int]] = []
    for state, row in enumerate(deterministic.rows):
        edges = sorted([(order[symbol], target.bit_length() - 1) for symbol, target in row.items()])
        successors.append([edge[1] for edge in edges])
        # With the symbols in the first key, later rounds need to compare the successors alone.
        key = [deterministic.finals >> state & 1] + ([edge[0] for edge in edges] if length else [])
        classes.append(numbers.setdefault(tuple(key), len(numbers)))
    work = 1 + sum([len(targets) + 4 for targets in successors]) // 32
    for _ in range(length):
        budget.spend(work)
        count = len(numbers)
        numbers = {}
        finer: list[int] = []
        for state, targets in enumerate(successors):
            key = [classes[target] for target in targets]
            key.append(classes[state])
            finer.append(numbers.setdefault(tuple(key), len(numbers)))
        classes = finer
        if len(numbers) in (count, len(classes)):
            break
    return classes


def minimise(automaton: WordAutomaton, budget: Budget) -> WordAutomaton:
    """The smallest deterministic automaton of the language, without a sink. State 0 is the initial one."""
    deterministic = determinise(automaton.trim(), budget)
    classes = future_classes(deterministic, deterministic.size, budget)
    return deterministic if classes[-1] == len(classes) - 1 else deterministic.quotient(classes)


def counterexample(smaller: WordAutomaton, larger: WordAutomaton, budget: Budget) -> Word | None:
    """A shortest word that the first accepts and the second does not."""
    antichains: list[list[int]] = [[] for _ in smaller.rows]
    queue: list[tuple[int, int, Word]] = []
    for state in members(smaller.initial):
        antichains[state].append(larger.initial)
        queue.append((state, larger.initial, ()))
    for state, others, word in queue:
        if smaller.finals >> state & 1 and not others & larger.finals:
            return word
        row = larger.row_of(others)
        budget.spend(1 + len(row) // 8)
        for symbol, targets in smaller.rows[state].items():
            reached = row.get(symbol, 0)
            for target in members(targets):
                if add_minimal(antichains[target], reached):
                    queue.append((target, reached, (*word, symbol)))
    return None


def included(smaller: WordAutomaton, larger: WordAutomaton, budget: Budget) -> bool:
    return counterexample(smaller, larger, budget) is None
