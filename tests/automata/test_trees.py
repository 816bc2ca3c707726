"""Each operation on tree automata against brute force over all small trees."""

import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heapwright.automata import timbuk
from heapwright.automata.bits import members
from heapwright.automata.tree import TreeAutomaton, singleton, universal
from heapwright.automata.tree_reduction import height_classes, predicate_classes, reduce, simulation
from heapwright.automata.tree_subsets import complement, counterexample, determinise, included, minimise
from heapwright.automata.tree_transducer import Graft, TreeTransducer
from heapwright.budget import Budget
from heapwright.result import Rejected
from heapwright.syntax.source import Source

BUDGET = Budget(1e9)
ALPHABET = [("a", 0), ("b", 0), ("g", 1), ("f", 2)]
law = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def trees_up_to(height):
    below = trees_up_to(height - 1) if height > 1 else []
    return [(s, children) for s, arity in ALPHABET for children in itertools.product(below, repeat=arity)]


TREES = trees_up_to(3)


def automata(alphabet=ALPHABET):
    state = st.integers(0, 2)

    def rules(symbols, least, most):
        rule = st.one_of(st.tuples(st.just(s), st.tuples(*[state] * n), state) for s, n in symbols)
        return st.lists(rule, min_size=least, max_size=most)

    leaves = rules([ranked for ranked in alphabet if not ranked[1]], 1, 3)
    inner = rules([ranked for ranked in alphabet if ranked[1]], 2, 8)
    return st.builds(lambda a, b, f: TreeAutomaton(3, a + b, f), leaves, inner, st.sets(state, min_size=1))


def language(automaton):
    return {tree for tree in TREES if automaton.accepts(tree)}


def nodes(tree):
    return 1 + sum(map(nodes, tree[1]))


@law
@given(automata(), automata())
def test_boolean_operations(a, b):
    assert language(a.union(b)) == language(a) | language(b)
    assert language(a.intersection(b, BUDGET)) == language(a) & language(b)
    assert language(complement(a, ALPHABET, BUDGET)) == set(TREES) - language(a)
    assert included(universal(ALPHABET), a.union(complement(a, ALPHABET, BUDGET)), BUDGET)


@law
@given(automata(), automata())
def test_inclusion_agrees_with_complementation(a, b):
    tree = counterexample(a, b, BUDGET)
    assert (tree is None) == a.intersection(complement(b, ALPHABET, BUDGET), BUDGET).is_empty()
    assert language(a) <= language(b) if tree is None else a.accepts(tree) and not b.accepts(tree)


@law
@given(automata())
def test_reductions_keep_the_language(a):
    for smaller in a.trim(), reduce(a, BUDGET), determinise(a, BUDGET), minimise(a, BUDGET):
        assert language(smaller) == language(a)
        assert included(a, smaller, BUDGET) and included(smaller, a, BUDGET)
    assert reduce(a.union(a), BUDGET).size == reduce(a, BUDGET).size


@law
@given(automata(), automata())
def test_the_minimal_automaton_depends_on_the_language_alone(a, b):
    one, other = minimise(a, BUDGET), minimise(a.union(a.intersection(b, BUDGET)), BUDGET)
    assert (one.size, len(one.rules)) == (other.size, len(other.rules))
    assert all(len(one.run(tree)) <= 1 for tree in TREES)


@law
@given(automata())
def test_simulation_implies_inclusion(a):
    for state, above in enumerate(simulation(a, BUDGET)):
        assert state in members(above)
        assert all(included(a.with_finals([state]), a.with_finals([q]), BUDGET) for q in members(above))


@law
@given(automata())
def test_the_witness_is_smallest(a):
    tree = a.witness()
    assert all(nodes(tree) <= nodes(other) for other in language(a))
    if tree is not None:
        assert a.accepts(tree) and language(singleton(tree)) <= {tree} and singleton(tree).accepts(tree)


@law
@given(automata(), automata())
def test_abstractions_add_trees_but_none_of_a_disjoint_predicate(a, b):
    assert included(a, a.quotient(height_classes(a, 1, BUDGET)), BUDGET)
    assert included(a.quotient(height_classes(a, 3, BUDGET)), a, BUDGET)
    outside = b.intersection(complement(a, ALPHABET, BUDGET), BUDGET)
    collapsed = a.quotient(predicate_classes(a, [outside], BUDGET))
    assert included(a, collapsed, BUDGET) and collapsed.intersection(outside, BUDGET).is_empty()


PAIRS = [((read, written), 0) for read in "ab" for written in ("a", "b", Graft(("g", (("a", ()),))))]


@law
@given(
    automata([*PAIRS, (("g", "g"), 1), (("f", "f"), 2)]).map(TreeTransducer), st.sampled_from(trees_up_to(2))
)
def test_images_agree_with_the_relation(t, tree):
    assert language(t.image(singleton(tree), BUDGET)) == {u for u in TREES if t.relates(tree, u)}
    assert language(t.inverse().image(singleton(tree), BUDGET)) == {u for u in TREES if t.relates(u, tree)}


@law
@given(automata())
def test_timbuk_round_trip(a):
    again = timbuk.read(Source("a", timbuk.write(a)))
    assert (again.size, again.rules, again.finals) == (a.size, a.rules, a.finals)


def test_timbuk_rejects_a_wrong_arity_with_its_position():
    with pytest.raises(Rejected) as rejection:
        timbuk.read(Source("a", "Ops f:2\nAutomaton A\nStates q:0\nFinal States q\nTransitions\nf(q) -> q"))
    assert rejection.value.findings[0].position.line == 6


def test_mutated_timbuk_is_read_or_rejected():
    text = timbuk.write(universal(ALPHABET))
    generator = random.Random(1)
    rejected = 0
    for _ in range(300):
        cut = generator.randrange(len(text))
        try:
            timbuk.read(Source("a", text[:cut] + generator.choice("(),:->q \n") + text[cut + 2 :]))
        except Rejected:
            rejected += 1
    assert 0 < rejected < 300
