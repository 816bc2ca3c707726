"""A fault that is planted in an engine's worklist, join or widening is caught by its separate pass."""

from functools import cache
from pathlib import Path

import pytest

import heapwright
from heapwright.automata.model_checking import Checker
from heapwright.budget import Budget
from heapwright.driver.contracts import only_task
from heapwright.driver.portfolio import prover_for
from heapwright.engines.forest.inductive import is_inductive
from heapwright.engines.graph import prover as graph
from heapwright.engines.hrg.exploration import Exploration
from heapwright.engines.tvl import analysis as tvp
from heapwright.engines.tvl.heap.blur import Blur
from heapwright.engines.tvl.heap.fixpoint import Fixpoint
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.shape.task import NotInductive, Task

TVP = str(Path(__file__).parents[2] / "examples" / "tvp" / "reverse.tvp")


@cache
def program():
    return read(str(Path(__file__).with_name("programs") / "planted.c"), Options())


@cache
def ring():
    return read(str(Path(__file__).parents[1] / "c" / "shapes" / "ring.c"), Options())


def prove(engine, name):
    function = program().functions[name]
    task = only_task(program(), Options(function=name)) if function.annotations else None
    return prover_for(engine, task or Task(program(), function, Options())).run(Budget(600, 200_000))


def skip(patch, owner, method, when):
    real = getattr(owner, method)
    patch.setattr(owner, method, lambda *arguments: None if when(*arguments) else real(*arguments))


def hrg_forgets_a_state(patch):
    skip(patch, Exploration, "_enqueue", lambda _, state: state.index == 0)


def hrg_drops_the_starts(patch):
    skip(patch, Exploration, "_add", lambda *_: True)


def graph_stops_early(patch):
    def explore(attempt, most_states):
        space = graph.StateSpace(attempt.system, False)
        space.expand()
        return space

    patch.setattr(graph._Attempt, "_explore", explore)


def tvl_forgets_a_state(patch):
    skip(patch, Fixpoint, "_enqueue", lambda fixpoint, key: len(fixpoint.stored) > 1)


def tvl_does_not_join(patch):
    skip(patch, Blur, "join", lambda *_: True)


def tvl_narrows_numbers(patch):
    patch.setattr(Fixpoint, "_widen", lambda _, place, value: 0)


def words_forgets_a_location(patch):
    skip(patch, Checker, "_join", lambda checker, *_: len(checker._nodes) > 3)


def words_stops_early(patch):
    skip(patch, Checker, "_explore", lambda *_: True)


BOTH = [
    hrg_forgets_a_state,
    hrg_drops_the_starts,
    graph_stops_early,
    tvl_forgets_a_state,
    tvl_does_not_join,
    words_forgets_a_location,
    words_stops_early,
]


@pytest.mark.parametrize("name", ["whole", "contract"])
@pytest.mark.parametrize("engine", ["hrg", "graph", "tvl", "words"])
def test_without_a_fault_there_is_a_proof(engine, name):
    assert prove(engine, name).verdict == "proved"


@pytest.mark.parametrize(
    ("plant", "name"),
    [*((p, n) for p in BOTH for n in ("whole", "contract")), (tvl_narrows_numbers, "whole")],
)
def test_a_planted_fault_is_caught(plant, name, monkeypatch):
    plant(monkeypatch)
    with pytest.raises(NotInductive):
        prove(plant.__name__.partition("_")[0], name)


@pytest.mark.parametrize(
    "is_faulty",
    [lambda space: space.machine.observer, lambda space: space._post != space.machine.run],
    ids=["runs", "markings"],
)
def test_the_spaces_of_a_temporal_clause_are_checked_too(is_faulty, monkeypatch):
    assert prove("hrg", "contract").functions[1].verdict == "proved"
    skip(monkeypatch, Exploration, "_add", lambda space, _: is_faulty(space))
    shape, temporal = prove("hrg", "contract").functions
    assert (shape.verdict, temporal.verdict, temporal.reason) == ("proved", "unknown", str(NotInductive()))


@pytest.mark.parametrize(("owner", "method"), [(tvp._Analysis, "_solve"), (tvp, "join_named")])
def test_a_planted_fault_is_caught_on_a_three_valued_program(owner, method, monkeypatch):
    assert heapwright.check(TVP, Options(timeout=600)).verdict == "proved"
    skip(monkeypatch, owner, method, lambda *_: True)
    result = heapwright.check(TVP, Options(timeout=600))
    assert (result.verdict, result.reason) == ("unknown", str(NotInductive()))


def test_forest_refuses_an_invariant_that_lacks_any_one_case():
    prover = prover_for("forest", Task(ring(), ring().functions["main"], Options()))
    prover.run(Budget(600))
    machine, forests = prover._fixpoint.machine, prover._fixpoint.forests
    assert is_inductive(machine, forests)
    for missing in forests:
        assert not is_inductive(machine, {key: forest for key, forest in forests.items() if key != missing})


def test_sl_finds_again_a_case_that_its_worklist_lost():
    prover = prover_for("sl", Task(ring(), ring().functions["main"], Options()))
    prover.run(Budget(600))
    [analysis] = prover._ascent._analyses.values()
    skeleton, _ = analysis.table.popitem()
    analysis.verify()
    assert skeleton in analysis.table
