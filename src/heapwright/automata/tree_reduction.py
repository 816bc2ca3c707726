# compiled: automata
"""Making tree automata smaller: exactly by simulation, and approximately by collapsing states.

Simulation follows Abdulla, Bouajjani, Holík, Kaati and Vojnar (TACAS 2008), the abstractions follow
Bouajjani, Habermehl, Rogalewicz and Vojnar (Abstract Regular Tree Model Checking, 2006). A function
`*_classes` gives each state a class, ready for `TreeAutomaton.quotient`; `start` keeps apart the
states to which it gives different keys.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from heapwright.automata.bits import classes_by, gather, members
from heapwright.automata.tree import Ranked, Rule, TreeAutomaton, TreeBuilder, product
from heapwright.budget import Budget


def simulation(automaton: TreeAutomaton, budget: Budget) -> list[int]:
    """The greatest downward simulation: for each state, the set of states that simulate it.

    The language of a state is included in that of each state that simulates it.
    """
    groups: dict[Ranked, list[Rule]] = {}
    for rule in automaton.rules:
        groups.setdefault((rule[0], len(rule[1])), []).append(rule)
    above = [(1 << automaton.size) - 1] * automaton.size
    changed = True
    while changed:
        changed = False
        for rules in groups.values():
            budget.spend(len(rules) * (1 + len(rules) // 512))
            changed |= _narrow(above, rules)
    return above


def _narrow(above: list[int], rules: list[Rule]) -> bool:
    """Keeps above each target only the states that can match its rule. The rules share one symbol."""
    reading = [[0] * len(above) for _ in rules[0][1]]
    for number, rule in enumerate(rules):
        for position, child in enumerate(rule[1]):
            reading[position][child] |= 1 << number
    targets = [1 << rule[2] for rule in rules]
    changed = False
    for _, children, target in rules:
        matching = (1 << len(rules)) - 1
        for position, child in enumerate(children):
            matching &= gather(above[child], reading[position])
        narrower = above[target] & gather(matching, targets)
        changed |= narrower != above[target]
        above[target] = narrower
    return changed


def reduce(automaton: TreeAutomaton, budget: Budget) -> TreeAutomaton:
    """The same language: states that simulate each other are one, and dominated rules are gone."""
    automaton = automaton.trim()
    above = simulation(automaton, budget)
    classes = classes_by(above)
    merged = automaton.quotient(classes)
    order = [0] * merged.size
    class_bits = [1 << number for number in classes]
    for state, number in enumerate(classes):
        order[number] = gather(above[state], class_bits)
    siblings: dict[Hashable, list[tuple[int, ...]]] = {}
    for symbol, children, target in merged.rules:
        siblings.setdefault((symbol, len(children), target), []).append(children)
    budget.spend(sum([len(rivals) ** 2 for rivals in siblings.values()]) // 8)
    rules = [
        (symbol, children, target)
        for symbol, children, target in merged.rules
        if not _dominated(children, siblings[symbol, len(children), target], order)
    ]
    finals = [
        state
        for state in merged.finals
        if not any(other != state and other in merged.finals for other in members(order[state]))
    ]
    return TreeAutomaton(merged.size, rules, finals).trim()


def _dominated(children: tuple[int, ...], rivals: list[tuple[int, ...]], order: list[int]) -> bool:
    for rival in rivals:
        if rival != children and all(order[child] >> rival[n] & 1 for n, child in enumerate(children)):
            return True
    return False


def height_classes(
    automaton: TreeAutomaton, height: int, budget: Budget, start: Sequence[Hashable] | None = None
) -> list[int]:
    """The finite-height abstraction: states of one class have the same trees, cut at this height.

    Over a finite alphabet the number of classes is bounded, so only finitely many quotients exist.
    """
    classes = [0] * automaton.size if start is None else classes_by(start)
    for _ in range(height):
        budget.spend(1 + len(automaton.rules) // 8)
        tops: list[set[Hashable]] = [set() for _ in classes]
        for symbol, children, target in automaton.rules:
            tops[target].add((symbol, tuple([classes[child] for child in children])))
        finer = classes_by([(classes[state], frozenset(top)) for state, top in enumerate(tops)])
        if finer == classes:
            break
        classes = finer
    return classes


def predicate_classes(
    automaton: TreeAutomaton,
    predicates: Sequence[TreeAutomaton],
    budget: Budget,
    start: Sequence[Hashable] | None = None,
) -> list[int]:
    """The predicate abstraction: states of one class share trees with the same states of the predicates.

    If the automaton is disjoint from a predicate, so is the quotient.
    """
    met = [0] * automaton.size
    shift = 0
    for predicate in predicates:
        for state, other in product(automaton, predicate, budget)[1]:
            met[state] |= 1 << (shift + other)
        shift += predicate.size
    return classes_by(met if start is None else list(zip(start, met, strict=True)))


def occurrences(alphabet: Sequence[Ranked]) -> TreeAutomaton:
    """A predicate whose states say, for each leaf symbol, that a tree has it or that it lacks it."""
    builder = TreeBuilder()
    for leaf in [symbol for symbol, arity in alphabet if not arity]:
        has, lacks = ("has", leaf), ("lacks", leaf)
        for symbol, arity in alphabet:
            builder.add(symbol, ["any"] * arity, "any")
            builder.add(symbol, [lacks] * arity, has if symbol == leaf else lacks)
            for position in range(arity):
                builder.add(symbol, [has if n == position else "any" for n in range(arity)], has)
    return builder.build([])
