"""Tree automata as the sets of abstract regular model checking."""

from __future__ import annotations

from heapwright.automata.model_checking import Family
from heapwright.automata.tree import Tree, TreeAutomaton, singleton
from heapwright.automata.tree_reduction import height_classes, predicate_classes, reduce
from heapwright.automata.tree_subsets import included, minimise

#: Minimal deterministic automata.
TREES: Family[TreeAutomaton, Tree] = Family(
    minimise, included, height_classes, predicate_classes, TreeAutomaton.witness, singleton
)

#: Nondeterministic automata, reduced by simulation.
REDUCED_TREES = TREES._replace(normalise=reduce)
