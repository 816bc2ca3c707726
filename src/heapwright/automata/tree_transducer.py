"""Bottom-up tree transducers: automata whose symbols are pairs of what is read and what is written.

They keep the shape of a tree, except that a leaf may be replaced by a whole tree, a `Graft`.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple, cast

from heapwright.automata.tree import Rule, Tree, TreeAutomaton, product, singleton
from heapwright.budget import Budget

Pair = tuple[Hashable, Hashable]


class Graft(NamedTuple):
    tree: Tree


class TreeTransducer:
    def __init__(self, automaton: TreeAutomaton) -> None:
        self.automaton = automaton
        self._inverse: TreeTransducer | None = None

    def inverse(self) -> TreeTransducer:
        if self._inverse is None:
            self._inverse = TreeTransducer(self.automaton.relabel(lambda pair: (_written(pair), _read(pair))))
        return self._inverse

    def domain(self) -> TreeAutomaton:
        """The trees that can become something."""
        return _unfold(self.automaton.relabel(_read))

    def image(self, source: TreeAutomaton, budget: Budget) -> TreeAutomaton:
        """All that the trees of `source` can become."""
        grafts = [read for pair, _ in self.automaton.alphabet() if isinstance(read := _read(pair), Graft)]
        folded: list[Rule] = [(graft, (), state) for graft in grafts for state in source.run(graft.tree)]
        source = TreeAutomaton(source.size, source.rules + folded, source.finals)
        joint, _ = product(source, self.automaton, budget, right_key=_read)
        return _unfold(joint.trim().relabel(_written))

    def sources(self, within: TreeAutomaton, reaching: TreeAutomaton, budget: Budget) -> TreeAutomaton:
        """The trees of `within` that can become one of `reaching`."""
        return self.inverse().image(reaching, budget).intersection(within, budget)

    def relates(self, before: Tree, after: Tree) -> bool:
        """Decided by a plain run that shares nothing with `image`, so that it can check its results."""
        return not self.automaton.finals.isdisjoint(self._run(before, after))

    def _run(self, before: Tree, after: Tree) -> set[int]:
        arity = len(before[1])
        below = [self._run(*pair) for pair in zip(before[1], after[1], strict=False)]
        grafted = [(before[0], Graft(after))] * (not arity) + [(Graft(before), after[0])] * (not after[1])
        states = {
            target for pair, children, target in self.automaton.rules if not children and pair in grafted
        }
        for pair, children, target in self.automaton.rules:
            fits = pair == (before[0], after[0]) and len(children) == arity == len(after[1])
            if fits and all(child in below[index] for index, child in enumerate(children)):
                states.add(target)
        return states


def _unfold(automaton: TreeAutomaton) -> TreeAutomaton:
    """Spells out each graft with states of its own."""
    rules: list[Rule] = []
    tops: dict[Graft, Rule] = {}
    for symbol, children, target in list(automaton.rules):
        if isinstance(symbol, Graft):
            if symbol not in tops:
                known = len(automaton.rules)
                automaton = automaton.union(singleton(symbol.tree).with_finals(()))
                tops[symbol] = automaton.rules[known]
                rules += automaton.rules[known + 1 :]
            symbol, children, _ = tops[symbol]
        rules.append((symbol, children, target))
    return TreeAutomaton(automaton.size, rules, automaton.finals)


def _read(pair: Hashable) -> Hashable:
    return cast(Pair, pair)[0]


def _written(pair: Hashable) -> Hashable:
    return cast(Pair, pair)[1]
