# compiled: automata
"""Making word automata smaller: exactly by simulation, and approximately by collapsing states.

The abstractions are those of Bouajjani, Habermehl and Vojnar (Abstract Regular Model Checking, CAV 2004);
the finite-length one is `word_subsets.future_classes`.
"""

from __future__ import annotations

from collections.abc import Sequence

from heapwright.automata.bits import classes_by, members
from heapwright.automata.word import WordAutomaton, WordBuilder
from heapwright.budget import Budget


def reduce(automaton: WordAutomaton, budget: Budget) -> WordAutomaton:
    """The same language, reduced by forward simulation: a word is a tree with its first symbol on top."""
    from heapwright.automata import tree, tree_reduction

    rules: list[tree.Rule] = [(symbol, (target,), source) for source, symbol, target in automaton.edges()]
    rules += [(None, (), state) for state in members(automaton.finals)]
    reduced = tree_reduction.reduce(
        tree.TreeAutomaton(automaton.size, rules, members(automaton.initial)), budget
    )
    builder = WordBuilder()
    for symbol, children, source in reduced.rules:
        if children:
            builder.add(source, symbol, children[0])
    return builder.build(reduced.finals, [state for _, children, state in reduced.rules if not children])


def prefix_classes(
    automaton: WordAutomaton, predicates: Sequence[WordAutomaton], budget: Budget
) -> list[int]:
    """The predicate abstraction: the words that lead to states of one class lead to the same states of the
    predicates. If the automaton is disjoint from a predicate, so is the quotient.
    """
    met = [_met(automaton, predicate, budget) for predicate in predicates]
    return classes_by([tuple([sets[state] for sets in met]) for state in range(automaton.size)])


def suffix_classes(
    automaton: WordAutomaton, predicates: Sequence[WordAutomaton], budget: Budget
) -> list[int]:
    """The mirror image of `prefix_classes`: it compares the words that states accept."""
    return prefix_classes(automaton.reverse(), [predicate.reverse() for predicate in predicates], budget)


def _met(automaton: WordAutomaton, predicate: WordAutomaton, budget: Budget) -> list[int]:
    """For each state, the states of the predicate that share a word with it."""
    met = [0] * automaton.size
    fresh = dict.fromkeys(members(automaton.initial), predicate.initial)
    while fresh:
        state = next(iter(fresh))
        others = fresh.pop(state) & ~met[state]
        met[state] |= others
        row = predicate.row_of(others)
        budget.spend(1 + len(row) * others.bit_count() // 16)
        for symbol, targets in automaton.rows[state].items():
            reached = row.get(symbol, 0)
            if reached:
                for target in members(targets):
                    if reached & ~met[target]:
                        fresh[target] = fresh.get(target, 0) | reached
    return met
