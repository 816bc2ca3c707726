"""Each operation on word automata and transducers against brute force over all short words."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from heapwright.automata.word import WordBuilder, singleton
from heapwright.automata.word_reduction import prefix_classes, reduce, suffix_classes
from heapwright.automata.word_subsets import (
    complement,
    counterexample,
    determinise,
    future_classes,
    included,
    minimise,
)
from heapwright.automata.word_transducer import WordTransducer
from heapwright.budget import Budget
from heapwright.engines import regular
from heapwright.forms.regular import Model, Transition
from heapwright.result import Position

BUDGET = Budget(1e9)
WORDS = {word for length in range(5) for word in itertools.product("ab", repeat=length)}
PAIRS = list(itertools.product("ab", repeat=2))
law = settings(max_examples=50, deadline=None, derandomize=True, database=None)


def automata(symbols=("a", "b", "a", "b", None)):
    def build(edges, finals):
        builder = WordBuilder()
        for edge in edges:
            builder.add(*edge)
        return builder.build([0], finals)

    state = st.integers(0, 2)
    edges = st.lists(st.tuples(state, st.sampled_from(symbols), state), min_size=3, max_size=8)
    return st.builds(build, edges, st.sets(state, min_size=1))


def transducers(extra=()):
    return automata([*PAIRS, *extra]).map(WordTransducer)


def language(automaton):
    return {word for word in WORDS if automaton.accepts(word)}


@law
@given(automata(), automata())
def test_boolean_operations(a, b):
    assert language(a.union(b)) == language(a) | language(b)
    assert language(a.intersection(b, BUDGET)) == language(a) & language(b)
    assert language(complement(a, "ab", BUDGET)) == WORDS - language(a)
    assert language(a.reverse()) == {word[::-1] for word in language(a)}


@law
@given(automata(), automata())
def test_inclusion_finds_a_shortest_counterexample(a, b):
    word = counterexample(a, b, BUDGET)
    shortest = a.intersection(complement(b, "ab", BUDGET), BUDGET).witness()
    assert (word is None) == (shortest is None)
    if word is not None:
        assert a.accepts(word) and not b.accepts(word) and len(word) == len(shortest)


@law
@given(automata())
def test_reductions_keep_the_language(a):
    for smaller in a.trim(), reduce(a, BUDGET), determinise(a, BUDGET), minimise(a, BUDGET):
        assert language(smaller) == language(a)
    by_reversals = determinise(determinise(a.trim().reverse(), BUDGET).reverse(), BUDGET)
    assert minimise(a, BUDGET).size == by_reversals.size
    assert reduce(a.union(a), BUDGET).size == reduce(a, BUDGET).size


@law
@given(automata(), automata())
def test_abstractions_add_words_but_none_of_a_disjoint_predicate(a, b):
    a = minimise(a, BUDGET)
    assert included(a, a.quotient(future_classes(a, 1, BUDGET)), BUDGET)
    outside = b.intersection(complement(a, "ab", BUDGET), BUDGET)
    for classes in prefix_classes, suffix_classes:
        assert a.quotient(classes(a, [outside], BUDGET)).intersection(outside, BUDGET).is_empty()


@law
@given(transducers([("a", None), (None, "b")]), st.sampled_from(sorted(WORDS)))
def test_images_agree_with_the_relation(t, word):
    assert language(t.image(singleton(word), BUDGET)) == {w for w in WORDS if t.relates(word, w)}
    assert language(t.inverse().image(singleton(word), BUDGET)) == {w for w in WORDS if t.relates(w, word)}
    assert t.domain().accepts(word) == (not t.image(singleton(word), BUDGET).is_empty())


@law
@given(transducers([("a", None), (None, "b")]), transducers([("b", None), (None, "a")]), automata())
def test_composition(first, second, a):
    stepwise = second.image(first.image(a, BUDGET), BUDGET)
    assert language(first.then(second, BUDGET).image(a, BUDGET)) == language(stepwise)


@law
@given(automata(), transducers(), automata(), st.sampled_from(["", "height", "predicate"]))
def test_model_checking_agrees_with_explicit_search(initial, step, bad, abstraction):
    bad = bad.intersection(complement(initial, "ab", BUDGET), BUDGET)
    reached = list(language(initial))
    for word in reached:
        reached += [w for w in WORDS if len(w) == len(word) and w not in reached and step.relates(word, w)]
    here = Position("model")
    model = Model(False, initial, [Transition("step", here, step)], bad, here, here, "".join, list)
    result = regular.check(model, abstraction, False, BUDGET)
    if language(bad) & set(reached):
        assert result.verdict == "refuted"
    elif result.verdict == "refuted":
        assert len(result.findings[0].trace[-1].text.split()[-1]) > 4
