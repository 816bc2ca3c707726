"""Word automata as the sets of abstract regular model checking. They are kept minimal."""

from __future__ import annotations

from heapwright.automata.model_checking import Family
from heapwright.automata.word import Word, WordAutomaton, singleton
from heapwright.automata.word_reduction import prefix_classes, suffix_classes
from heapwright.automata.word_subsets import future_classes, included, minimise

WORDS: Family[WordAutomaton, Word] = Family(
    minimise, included, future_classes, suffix_classes, WordAutomaton.witness, singleton
)

#: Its predicates compare the words that lead to a state, instead of those that the state accepts.
WORDS_BY_PREFIX = WORDS._replace(predicate_classes=prefix_classes)
