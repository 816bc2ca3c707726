# compiled: forest
"""Forests as a domain: one collapsed forest for each skeleton, which grows until no image adds a rule.

Inclusion is that of tree automata, and owes nothing to the collapsing that widens.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.automata.tree import TreeAutomaton, TreeBuilder
from heapwright.automata.tree_subsets import included
from heapwright.engines.forest.boxes import Language, states_from
from heapwright.engines.forest.collapsing import Collapser
from heapwright.engines.forest.forests import Forest
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.orders import joined


class Forests:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._collapser = Collapser(machine.alphabet)
        self._automata: dict[Language, TreeAutomaton] = {}
        self._inclusions: dict[tuple[Language, Language], bool] = {}

    def starts(self) -> list[Forest]:
        return self.machine.post(None)

    def post(self, state: Forest) -> list[Forest]:
        return self.machine.post(state)

    def key(self, state: Forest) -> Hashable:
        return state.skeleton()

    def rank(self, state: Forest) -> tuple[int, ...]:
        """Forests with few cut-points come first: what they gain flows into all the others."""
        return (sum([4 + len(tree.names) for tree in state.trees]),)

    def widen(self, old: Forest | None, new: Forest) -> Forest | None:
        if old is None:
            return new.widened([self._collapser.collapse(tree.language) for tree in new.trees], new.relations)
        before = [tree.language for tree in old.trees]
        languages = [self._collapser.widen(before[n], tree.language) for n, tree in enumerate(new.trees)]
        relations = joined(old.relations, new.relations)
        return (
            old if languages == before and relations == old.relations else new.widened(languages, relations)
        )

    def includes(self, big: Forest, small: Forest) -> bool:
        return joined(big.relations, small.relations) == big.relations and all(
            self._includes(whole.language, part.language)
            for whole, part in zip(big.trees, small.trees, strict=True)
        )

    def _includes(self, whole: Language, part: Language) -> bool:
        if whole is not part and (whole, part) not in self._inclusions:
            self._inclusions[whole, part] = included(
                self._automaton(part), self._automaton(whole), self.machine.budget
            )
        return whole is part or self._inclusions[whole, part]

    def _automaton(self, language: Language) -> TreeAutomaton:
        """Its symbols are boxes."""
        if language not in self._automata:
            builder = TreeBuilder()
            for state in states_from([language]):
                for transition in state.transitions:
                    builder.add(transition.rule.box, transition.children, state)
            self._automata[language] = builder.build([language])
        return self._automata[language]
