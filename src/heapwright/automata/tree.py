# compiled: automata
"""Nondeterministic bottom-up tree automata (Comon et al., Tree Automata Techniques and Applications).

An automaton never changes once it is made. Its states are 0 to `size - 1`. A symbol is any hashable
value, and may be used with several arities. The language of a state is the set of trees that can
reach it; the language of the automaton is the union over its final states.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush

from heapwright.automata.bits import keeping
from heapwright.budget import Budget

Tree = tuple[Hashable, tuple["Tree", ...]]
Rule = tuple[Hashable, tuple[int, ...], int]  #: symbol, children, target
Ranked = tuple[Hashable, int]  #: a symbol with its arity


class TreeAutomaton:
    def __init__(self, size: int, rules: Iterable[Rule], finals: Iterable[int]) -> None:
        self.size = size
        self.rules: list[Rule] = list(dict.fromkeys(rules))
        self.finals = frozenset(finals)

    def __repr__(self) -> str:
        return f"TreeAutomaton({self.size}, {self.rules}, {sorted(self.finals)})"

    def alphabet(self) -> list[Ranked]:
        return list(dict.fromkeys([(symbol, len(children)) for symbol, children, _ in self.rules]))

    def rules_into(self) -> list[list[Rule]]:
        """The top-down view: for each state, the rules whose target it is."""
        table: list[list[Rule]] = [[] for _ in range(self.size)]
        for rule in self.rules:
            table[rule[2]].append(rule)
        return table

    def with_finals(self, finals: Iterable[int]) -> TreeAutomaton:
        return TreeAutomaton(self.size, self.rules, finals)

    def relabel(self, rename: Callable[[Hashable], Hashable]) -> TreeAutomaton:
        rules = [(rename(symbol), children, target) for symbol, children, target in self.rules]
        return TreeAutomaton(self.size, rules, self.finals)

    def quotient(self, classes: list[int]) -> TreeAutomaton:
        """Renames each state to its class, which can only add trees. A class of -1 deletes the state."""
        rules: list[Rule] = []
        for symbol, children, target in self.rules:
            renamed = tuple([classes[child] for child in children])
            if classes[target] >= 0 and -1 not in renamed:
                rules.append((symbol, renamed, classes[target]))
        finals = [classes[state] for state in self.finals if classes[state] >= 0]
        return TreeAutomaton(max(classes, default=-1) + 1, rules, finals)

    def run(self, tree: Tree) -> set[int]:
        """The states that the tree reaches."""
        below = [self.run(child) for child in tree[1]]
        return {
            target
            for symbol, children, target in self.rules
            if symbol == tree[0]
            and len(children) == len(below)
            and all(child in below[index] for index, child in enumerate(children))
        }

    def accepts(self, tree: Tree) -> bool:
        return not self.finals.isdisjoint(self.run(tree))

    def smallest_trees(self) -> dict[int, Tree]:
        """A tree with the fewest nodes for each state that has one, smallest first (Knuth, 1977)."""
        waiting = [len(children) for _, children, _ in self.rules]
        uses: list[list[int]] = [[] for _ in range(self.size)]
        for index, rule in enumerate(self.rules):
            for child in rule[1]:
                uses[child].append(index)
        ready = [(1, index) for index, count in enumerate(waiting) if not count]
        trees: dict[int, Tree] = {}
        nodes = [0] * self.size
        while ready:
            count, index = heappop(ready)
            symbol, children, target = self.rules[index]
            if target in trees:
                continue
            trees[target] = (symbol, tuple([trees[child] for child in children]))
            nodes[target] = count
            for use in uses[target]:
                waiting[use] -= 1
                if not waiting[use]:
                    heappush(ready, (1 + sum([nodes[child] for child in self.rules[use][1]]), use))
        return trees

    def witness(self) -> Tree | None:
        """An accepted tree with the fewest nodes."""
        for state, tree in self.smallest_trees().items():
            if state in self.finals:
                return tree
        return None

    def is_empty(self) -> bool:
        return self.witness() is None

    def useful_states(self) -> list[int]:
        """The states that occur in some accepting run, in ascending order."""
        productive = self.smallest_trees()
        into = self.rules_into()
        stack = [state for state in self.finals if state in productive]
        seen = set(stack)
        while stack:
            for _, children, _ in into[stack.pop()]:
                if all(child in productive for child in children):
                    for child in children:
                        if child not in seen:
                            seen.add(child)
                            stack.append(child)
        return sorted(seen)

    def trim(self) -> TreeAutomaton:
        """The same language, with useful states alone. They keep their order."""
        useful = self.useful_states()
        return self if len(useful) == self.size else self.quotient(keeping(useful, self.size))

    def union(self, other: TreeAutomaton) -> TreeAutomaton:
        """The states of `other` follow those of `self`."""
        shift = self.size
        rules = [
            (symbol, tuple([child + shift for child in children]), target + shift)
            for symbol, children, target in other.rules
        ]
        finals = [*self.finals, *[state + shift for state in other.finals]]
        return TreeAutomaton(shift + other.size, self.rules + rules, finals)

    def intersection(self, other: TreeAutomaton, budget: Budget) -> TreeAutomaton:
        return product(self, other, budget)[0].trim()


class TreeBuilder:
    """Makes an automaton whose states are named by any hashable values."""

    def __init__(self) -> None:
        self.states: dict[Hashable, int] = {}
        self.rules: list[Rule] = []

    def state(self, name: Hashable) -> int:
        return self.states.setdefault(name, len(self.states))

    def add(self, symbol: Hashable, children: Iterable[Hashable], target: Hashable) -> None:
        self.rules.append((symbol, tuple([self.state(child) for child in children]), self.state(target)))

    def build(self, finals: Iterable[Hashable]) -> TreeAutomaton:
        numbers = [self.state(name) for name in finals]
        return TreeAutomaton(len(self.states), self.rules, numbers)


def singleton(tree: Tree) -> TreeAutomaton:
    """Its first rule is that of the root."""
    builder = TreeBuilder()
    stack = [tree]
    while stack:
        node = stack.pop()
        builder.add(node[0], node[1], node)
        stack.extend(node[1])
    return builder.build([tree])


def universal(alphabet: Iterable[Ranked]) -> TreeAutomaton:
    return TreeAutomaton(1, [(symbol, (0,) * arity, 0) for symbol, arity in alphabet], [0])


def _same(symbol: Hashable) -> Hashable:
    return symbol


def _second(first: Hashable, second: Hashable) -> Hashable:
    return second


def product(
    left: TreeAutomaton,
    right: TreeAutomaton,
    budget: Budget,
    left_key: Callable[[Hashable], Hashable] = _same,
    right_key: Callable[[Hashable], Hashable] = _same,
    combine: Callable[[Hashable, Hashable], Hashable] = _second,
) -> tuple[TreeAutomaton, list[tuple[int, int]]]:
    """Runs both on one tree. Two symbols match when their keys are equal, and `combine` labels the result.

    Also returns the pair of states behind each new state: exactly the pairs that some tree reaches.
    """
    left_uses, right_uses = _uses(left, left_key), _uses(right, right_key)
    numbers = {(-1, -1): -1}
    pairs: list[tuple[int, int]] = []
    rules: list[Rule] = []
    current = -1  # stands for "no child", so that the leaves come first
    while current < len(pairs):
        first, second = pairs[current] if current >= 0 else (-1, -1)
        partners = right_uses[second]
        for key, mine in left_uses[first].items():
            theirs = partners.get(key)
            if theirs is None:
                continue
            budget.spend(1 + len(mine) * len(theirs) // 16)
            for symbol, children, target in mine:
                for other_symbol, other_children, other_target in theirs:
                    joint = _joint_children(children, other_children, numbers, current)
                    if joint is not None:
                        pair = (target, other_target)
                        number = numbers.setdefault(pair, len(pairs))
                        if number == len(pairs):
                            pairs.append(pair)
                        rules.append((combine(symbol, other_symbol), joint, number))
        current += 1
    finals = [n for n, pair in enumerate(pairs) if pair[0] in left.finals and pair[1] in right.finals]
    return TreeAutomaton(len(pairs), rules, finals), pairs


def _joint_children(
    left: tuple[int, ...], right: tuple[int, ...], numbers: dict[tuple[int, int], int], newest: int
) -> tuple[int, ...] | None:
    joint = []
    for index in range(len(left)):
        number = numbers.get((left[index], right[index]), newest + 1)
        if number > newest:
            return None
        joint.append(number)
    return tuple(joint)


def _uses(automaton: TreeAutomaton, key: Callable[[Hashable], Hashable]) -> list[dict[Hashable, list[Rule]]]:
    """For each state, the rules that read it, by symbol, arity and position. Leaves come last."""
    table: list[dict[Hashable, list[Rule]]] = [{} for _ in range(automaton.size + 1)]
    for rule in automaton.rules:
        symbol, children = key(rule[0]), rule[1]
        for position, child in enumerate(children or (-1,)):
            table[child].setdefault((symbol, len(children), position), []).append(rule)
    return table
