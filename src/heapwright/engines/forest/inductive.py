"""The separate check that an invariant is inductive, by inclusion of tree automata and no abstraction."""

from __future__ import annotations

from collections.abc import Collection

from heapwright.automata.tree import TreeAutomaton, TreeBuilder
from heapwright.automata.tree_subsets import included
from heapwright.engines.forest.boxes import Language, states_from
from heapwright.engines.forest.forests import Forest
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.orders import joined


def automaton_of(languages: Collection[Language]) -> TreeAutomaton:
    """It accepts their union. Its symbols are boxes."""
    builder = TreeBuilder()
    for state in states_from(list(languages)):
        for transition in state.transitions:
            builder.add(transition.rule.box, transition.children, state)
    return builder.build(languages)


def is_inductive(machine: Machine, invariant: dict[object, Forest]) -> bool:
    parts: dict[Language, dict[Language, None]] = {}
    for forest in [None, *invariant.values()]:
        for image in machine.post(forest):
            cover = invariant.get(image.skeleton())
            if cover is None or joined(cover.relations, image.relations) != cover.relations:
                return False
            for tree, whole in zip(image.trees, cover.trees, strict=True):
                if tree.language is not whole.language:
                    parts.setdefault(whole.language, {})[tree.language] = None
    return all(included(automaton_of(parts[whole]), automaton_of([whole]), machine.budget) for whole in parts)
