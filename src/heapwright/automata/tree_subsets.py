# compiled: automata
"""The subset construction on tree automata: determinisation, complement, minimisation and inclusion.

Inclusion keeps only an antichain of the subsets (Bouajjani, Habermehl, Holík, Touili, Vojnar,
CIAA 2008): a smaller set of states of the larger automaton is always the better counterexample.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from heapq import heappop, heappush
from itertools import product

from heapwright.automata.bits import add_minimal, classes_by, gather, mask_of
from heapwright.automata.tree import Ranked, Rule, Tree, TreeAutomaton
from heapwright.budget import Budget


class _Moves:
    """The rules of one symbol, numbered, so that a set of them is an integer too."""

    def __init__(self, arity: int, size: int) -> None:
        self._reading = [[0] * size for _ in range(arity)]
        self._targets: list[int] = []
        self._enabled: list[dict[int, int]] = [{} for _ in range(arity)]
        self._reached: dict[int, int] = {}

    def add(self, children: tuple[int, ...], target: int) -> None:
        for position, child in enumerate(children):
            self._reading[position][child] |= 1 << len(self._targets)
        self._targets.append(1 << target)

    def enabled(self, position: int, states: int) -> int:
        """The rules whose child at this position is among the states."""
        known = self._enabled[position]
        rules = known.get(states)
        if rules is None:
            rules = known[states] = gather(states, self._reading[position])
        return rules

    def post(self, children: tuple[int, ...]) -> int:
        rules = (1 << len(self._targets)) - 1
        for position, states in enumerate(children):
            rules &= self.enabled(position, states)
        reached = self._reached.get(rules)
        if reached is None:
            reached = self._reached[rules] = gather(rules, self._targets)
        return reached


def _moves(automaton: TreeAutomaton, alphabet: Iterable[Ranked]) -> dict[Ranked, _Moves]:
    table = {ranked: _Moves(ranked[1], automaton.size) for ranked in alphabet}
    for symbol, children, target in automaton.rules:
        moves = table.get((symbol, len(children)))
        if moves is not None:
            moves.add(children, target)
    return table


def _subsets(automaton: TreeAutomaton, alphabet: list[Ranked], total: bool, budget: Budget) -> TreeAutomaton:
    table = _moves(automaton, alphabet)
    numbers: dict[int, int] = {}
    subsets: list[int] = []
    rules: list[Rule] = []
    readable: dict[Ranked, list[list[int]]] = {ranked: [[] for _ in range(ranked[1])] for ranked in table}

    def fire(symbol: Hashable, moves: _Moves, children: tuple[int, ...]) -> None:
        budget.spend()
        reached = moves.post(tuple([subsets[child] for child in children]))
        if reached or total:
            number = numbers.setdefault(reached, len(subsets))
            if number == len(subsets):
                subsets.append(reached)
            rules.append((symbol, children, number))

    for ranked, moves in table.items():
        if not ranked[1]:
            fire(ranked[0], moves, ())
    current = 0
    while current < len(subsets):
        for ranked, moves in table.items():
            choices = readable[ranked]
            for position in range(ranked[1]):
                if total or moves.enabled(position, subsets[current]):
                    # Later positions do not hold `current` yet, so each tuple is met once.
                    choices[position].append(current)
                    for children in product(*choices[:position], [current], *choices[position + 1 :]):
                        fire(ranked[0], moves, children)
        current += 1
    finals = mask_of(automaton.finals)
    return TreeAutomaton(len(subsets), rules, [n for n, subset in enumerate(subsets) if subset & finals])


def determinise(automaton: TreeAutomaton, budget: Budget) -> TreeAutomaton:
    """Each tree reaches at most one state of the result."""
    return _subsets(automaton, automaton.alphabet(), False, budget)


def complement(automaton: TreeAutomaton, alphabet: Iterable[Ranked], budget: Budget) -> TreeAutomaton:
    """The trees over the alphabet that are not accepted."""
    total = _subsets(automaton, list(alphabet), True, budget)
    return total.with_finals([state for state in range(total.size) if state not in total.finals])


def context_classes(automaton: TreeAutomaton, rounds: int, budget: Budget) -> list[int]:
    """Groups the states that no context tells apart within so many steps towards the root."""
    classes = classes_by([state in automaton.finals for state in range(automaton.size)])
    for _ in range(rounds):
        budget.spend(1 + len(automaton.rules) // 8)
        contexts: list[set[Hashable]] = [set() for _ in classes]
        for symbol, children, target in automaton.rules:
            for hole, child in enumerate(children):
                contexts[child].add((symbol, children[:hole], children[hole + 1 :], classes[target]))
        finer = classes_by([(classes[state], frozenset(seen)) for state, seen in enumerate(contexts)])
        if finer == classes:
            break
        classes = finer
    return classes


def minimise(automaton: TreeAutomaton, budget: Budget) -> TreeAutomaton:
    """The smallest deterministic automaton of the language, without a sink state."""
    deterministic = determinise(automaton.trim(), budget)
    return deterministic.quotient(context_classes(deterministic, deterministic.size, budget))


class _Inclusion:
    """Pairs a state of the smaller automaton with all that one of its trees reaches in the larger."""

    def __init__(self, smaller: TreeAutomaton, larger: TreeAutomaton) -> None:
        self.smaller = smaller
        self.moves = _moves(larger, smaller.alphabet())
        self.finals = mask_of(larger.finals)
        self.antichains: list[list[int]] = [[] for _ in range(smaller.size)]
        self.done: list[list[int]] = [[] for _ in range(smaller.size)]
        self.trees: list[dict[int, Tree]] = [{} for _ in range(smaller.size)]
        self.queue: list[tuple[int, int, int]] = []

    def fire(self, rule: Rule, below: tuple[int, ...]) -> None:
        symbol, children, target = rule
        reached = self.moves[symbol, len(children)].post(below)
        if reached not in self.trees[target] and add_minimal(self.antichains[target], reached):
            subtrees = [self.trees[child][below[index]] for index, child in enumerate(children)]
            self.trees[target][reached] = (symbol, tuple(subtrees))
            heappush(self.queue, (reached.bit_count(), target, reached))

    def search(self, budget: Budget) -> Tree | None:
        uses: list[list[tuple[Rule, int]]] = [[] for _ in range(self.smaller.size)]
        for rule in self.smaller.rules:
            if not rule[1]:
                self.fire(rule, ())
            for position, child in enumerate(rule[1]):
                uses[child].append((rule, position))
        while self.queue:
            _, state, reached = heappop(self.queue)
            if state in self.smaller.finals and not reached & self.finals:
                return self.trees[state][reached]
            if reached not in self.antichains[state]:
                continue
            add_minimal(self.done[state], reached)
            for rule, position in uses[state]:
                budget.spend()
                choices = [self.done[child] for child in rule[1]]
                choices[position] = [reached]
                for below in product(*choices):
                    self.fire(rule, below)
        return None


def counterexample(smaller: TreeAutomaton, larger: TreeAutomaton, budget: Budget) -> Tree | None:
    """A tree that the first accepts and the second does not."""
    return _Inclusion(smaller, larger).search(budget)


def included(smaller: TreeAutomaton, larger: TreeAutomaton, budget: Budget) -> bool:
    return counterexample(smaller, larger, budget) is None
