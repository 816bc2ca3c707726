"""Decision diagrams against the tables of their functions."""

from hypothesis import given, settings
from hypothesis import strategies as st

from heapwright.automata.mtbdd import Diagrams, Pairing, Renaming, Subsets
from heapwright.budget import Budget

BUDGET = Budget(1e9)
tables = st.lists(st.integers(0, 3), min_size=8, max_size=8)
law = settings(max_examples=50, deadline=None, derandomize=True, database=None)


@law
@given(tables, tables)
def test_equal_functions_are_equal_diagrams(one, other):
    store = Diagrams()
    first, second = store.tabulate(3, one.__getitem__), store.tabulate(3, other.__getitem__)
    assert [store.evaluate(first, letter) for letter in range(8)] == one
    assert {value: one[letter] for value, letter in store.letters(first).items()} == {v: v for v in one}
    parity = Renaming(store, [0, 1, 0, 1])
    assert (parity.of(first) == parity.of(second)) == ([v % 2 for v in one] == [v % 2 for v in other])


@law
@given(tables, tables)
def test_pairing_renames_levels(one, other):
    left, right = Diagrams(), Diagrams()
    pairs = Pairing(left, [0, 1, 2], right, [1, 2, 3], BUDGET)
    joint = pairs.apply(left.tabulate(3, one.__getitem__), right.tabulate(3, other.__getitem__))
    for letter in range(16):
        pair = pairs.result.evaluate(joint, letter)
        assert (pairs.firsts[pair], pairs.seconds[pair]) == (one[letter & 7], other[letter >> 1])


@law
@given(tables)
def test_projection_collects_the_possible_values(table):
    store = Diagrams()
    diagram = store.tabulate(3, table.__getitem__)
    sets = Subsets(store, 4, 0, -1, -1, BUDGET)
    for letter in range(4):
        number = sets.result.evaluate(sets.of(diagram), letter)
        assert {sets.firsts[number], sets.seconds[number]} - {-1} == set(table[2 * letter : 2 * letter + 2])
