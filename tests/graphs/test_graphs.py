import random
from itertools import permutations, product

import pytest

from heapwright.budget import Budget, OutOfSteps
from heapwright.graphs.canonical import canonical, canonical_with
from heapwright.graphs.graph import Symbols, build, contains, edge, nodes, rename
from heapwright.graphs.matching import Matcher
from heapwright.graphs.patterns import Absent, Count, Differ, Guard, Link, Path, Regex, Sort, Wildcard, step


def random_graph(chance, size, labels=2):
    edges = [edge(chance.randint(1, labels), *chance.choices(range(size), k=2)) for _ in range(size + 1)]
    return build(size, edges[: chance.randint(0, size + 1)])


def shuffled(chance, graph):
    return rename(graph, dict(zip(nodes(graph), chance.sample(range(99), 99), strict=False)))


def rings(*sizes):
    firsts = [sum(sizes[:n]) for n in range(len(sizes))]
    pairs = [(f + i, f + (i + 1) % size) for f, size in zip(firsts, sizes, strict=True) for i in range(size)]
    return build(sum(sizes), [edge(1, *ends) for pair in pairs for ends in (pair, pair[::-1])])


def test_forms_are_equal_exactly_for_isomorphic_graphs():
    chance, forms = random.Random(1), {}
    for _ in range(600):
        graph = random_graph(chance, 4, labels=1)
        least = min(rename(graph, dict(enumerate(order))) for order in permutations(range(4)))
        assert forms.setdefault(least, canonical(graph, Budget(60))) == canonical(graph, Budget(60))
    assert len(set(forms.values())) == len(forms)


@pytest.mark.parametrize("sizes", [(6, 3, 3), (3, 3, 3, 3, 4, 4, 6), (2,) * 12, (1,) * 60, (60,)])
def test_symmetric_graphs_take_few_steps(sizes):
    chance = random.Random(2)
    assert len({canonical(shuffled(chance, rings(*sizes)), Budget(60, 3000)) for _ in range(4)}) == 1


@pytest.mark.parametrize("seed", range(20))
def test_long_thin_graphs_have_one_form(seed):
    chance = random.Random(seed)
    edges = [edge(1, node, node + 1) for node in range(119) if chance.random() < 0.98]
    graph = build(120, edges + [edge(1, *chance.choices(range(120), k=2)) for _ in range(seed % 4)])
    assert len({canonical(renumbered(chance, graph), Budget(60)) for _ in range(3)}) == 1


def renumbered(chance, graph):
    return rename(graph, dict(zip(nodes(graph), chance.sample(range(200, 400), 200), strict=False)))


def test_rings_that_refinement_cannot_tell_apart_differ():
    assert canonical(rings(6), Budget(60)) != canonical(rings(3, 3), Budget(60))


def test_roots_are_part_of_the_form():
    near, also_near, far = (canonical_with(rings(6), roots, Budget(60)) for roots in ([0, 1], [4, 3], [0, 2]))
    assert near == also_near != far


def test_matches_agree_with_enumeration():
    chance, symbols = random.Random(3), Symbols()
    a, b = symbols.label("a"), symbols.label("b")
    pattern = [
        Link("x", "a", "y"),
        Differ("x", "z"),
        Sort("z"),
        Absent(Link("y", "b", "w"), Link("w", "a", "z")),
    ]
    plan = Matcher(symbols, Budget(60)).plan(pattern, ["x", "z"])
    for _ in range(200):
        graph = random_graph(chance, 4)
        expected = {
            (x, z)
            for x, y, z in product(range(4), repeat=3)
            if contains(graph, edge(a, x, y)) and x != z
            if not any(contains(graph, edge(b, y, w)) and contains(graph, edge(a, w, z)) for w in range(4))
        }
        assert sorted(plan.matches(graph)) == sorted(expected)


def test_paths_wildcards_and_counts():
    symbols = Symbols()
    a, b = symbols.label("a"), symbols.label("b")
    graph = build(4, [edge(a, 0, 1), edge(a, 1, 2), edge(b, 3, 2)])
    matcher = Matcher(symbols, Budget(60))
    path = Regex(".", (Regex("+", (step("a"),)), Regex("-", (step("b"),))))
    assert matcher.plan([Sort("y"), Path("x", path, "y")], ["x", "y"]).matches(graph) == [(0, 3), (1, 3)]
    assert matcher.plan([Wildcard("x", "l", "y", Guard("edge", ("a",)))], ["l"]).matches(graph) == [(b,)]
    assert matcher.plan([Count("n", [Link("x", "a", "y")])], ["n"]).matches(graph) == [(symbols.value(2),)]


def test_a_long_search_spends_its_budget():
    names = list("abcdefgh")
    plan = Matcher(Symbols(), Budget(60, 100)).plan([Sort(name) for name in names], names)
    with pytest.raises(OutOfSteps):
        plan.matches(build(9, []))
