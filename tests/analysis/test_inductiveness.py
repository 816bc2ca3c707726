"""A fault that is planted in an engine's worklist, join or widening is caught by its separate pass."""

from functools import cache
from pathlib import Path

import pytest

import heapwright
from heapwright.analysis.fixpoint import Fixpoint
from heapwright.analysis.inductive import Check, NotInductive
from heapwright.analysis.regular import RegularSets
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.attempt import Attempt
from heapwright.engines.sl.precision import Precision
from heapwright.engines.sl.spanning import Orientation
from heapwright.engines.sl.survey import Survey
from heapwright.engines.tvl import analysis as tvp
from heapwright.engines.tvl.heap.blur import Blur
from heapwright.engines.tvl.heap.domain import Structures
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task
from heapwright.verify.provers import prover_for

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


def lose_a_state(patch, is_faulty, index):
    """The fixpoint finds no successors after so many steps; for None, it finds no start."""

    class Forgetful:
        def __init__(self, domain):
            self.domain, self.steps = domain, 0

        def __getattr__(self, name):
            return getattr(self.domain, name)

        def starts(self):
            return [] if index is None and is_faulty(self.domain) else self.domain.starts()

        def post(self, state):
            self.steps += 1
            return [] if index is not None and self.steps > index else self.domain.post(state)

    for module in ("analysis.refinement", "engines.tvl.analysis"):
        patch.setattr(f"heapwright.{module}.Fixpoint", lambda domain: Fixpoint(Forgetful(domain)))
    patch.setattr("heapwright.analysis.refinement.Check", lambda liar, found: Check(liar.domain, found))


def hrg_forgets_a_state(patch):
    lose_a_state(patch, lambda _: True, 0)


def hrg_drops_the_starts(patch):
    lose_a_state(patch, lambda _: True, None)


def graph_forgets_a_state(patch):
    lose_a_state(patch, lambda _: True, 1)


def tvl_forgets_a_state(patch):
    lose_a_state(patch, lambda _: True, 1)


def tvl_does_not_join(patch):
    skip(patch, Blur, "join", lambda *_: True)


def tvl_narrows_numbers(patch):
    patch.setattr(Structures, "_range", lambda _, place, value: 0)


def words_forgets_a_location(patch):
    lose_a_state(patch, lambda _: True, 1)


def words_does_not_join(patch):
    patch.setattr(RegularSets, "widen", lambda domain, old, new: old or new)


BOTH = [
    hrg_forgets_a_state,
    hrg_drops_the_starts,
    graph_forgets_a_state,
    tvl_forgets_a_state,
    tvl_does_not_join,
    words_forgets_a_location,
    words_does_not_join,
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
    [lambda space: space.machine.observer, lambda space: space.moves != space.machine.run],
    ids=["runs", "markings"],
)
def test_the_spaces_of_a_temporal_clause_are_checked_too(is_faulty, monkeypatch):
    assert prove("hrg", "contract").functions[1].verdict == "proved"
    lose_a_state(monkeypatch, is_faulty, None)
    shape, temporal = prove("hrg", "contract").functions
    assert (shape.verdict, temporal.verdict, temporal.reason) == ("proved", "unknown", str(NotInductive()))


@pytest.mark.parametrize(
    "plant", [tvl_forgets_a_state, lambda patch: skip(patch, tvp, "join_named", lambda *_: True)]
)
def test_a_planted_fault_is_caught_on_a_three_valued_program(plant, monkeypatch):
    assert heapwright.check(TVP, Options(timeout=600)).verdict == "proved"
    plant(monkeypatch)
    result = heapwright.check(TVP, Options(timeout=600))
    assert (result.verdict, result.reason) == ("unknown", str(NotInductive()))


def test_forest_refuses_an_invariant_that_lacks_any_one_case():
    prover = prover_for("forest", Task(ring(), ring().functions["main"], Options()))
    prover.run(Budget(600))
    fixpoint = prover.refinement.proof.fixpoint
    forests = fixpoint.invariant.states()
    Check(fixpoint.domain, fixpoint.invariant).run()
    for missing in forests:
        fixpoint.restore([forest for forest in forests if forest is not missing])
        with pytest.raises(NotInductive):
            Check(fixpoint.domain, fixpoint.invariant).run()


def test_sl_finds_again_a_case_that_its_worklist_lost():
    survey = Survey(ring())
    analysis = Analysis(ring(), Budget(600), Precision(survey), Orientation(survey.loads))
    Attempt(analysis).run()
    *kept, lost = analysis.entries()
    analysis.fixpoint.restore(kept)
    Attempt(analysis).run()
    assert lost.skeleton in analysis.fixpoint.invariant.by_key
