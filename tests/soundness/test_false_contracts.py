"""No prover proves a false clause, even where the search would have refuted it first."""

import re
from functools import cache
from pathlib import Path

import pytest

import heapwright
from heapwright.budget import Budget, OutOfSteps
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task
from heapwright.result import GaveUp
from heapwright.verify.provers import prover_for

INPUTS = Path(__file__).with_name("contracts")
ENGINES = ("sl", "hrg", "graph", "tvl", "forest", "words")


def functions_in(file):
    return re.findall(r"(?m)^\w[\w *]*?(\w+)\([^)]*\) \{", (INPUTS / file).read_text())


@cache
def program(file):
    return read(str(INPUTS / file), Options())


def proof(file, function, engine):
    try:
        task = only_task(program(file), Options(engine=engine, function=function))
        result = prover_for(engine, task).run(Budget(600, 30_000))
    except (GaveUp, OutOfSteps):
        return None
    return result if result.verdict == "proved" else None


@pytest.mark.parametrize("function", functions_in("false.c"))
def test_no_engine_proves_what_is_false(function):
    for engine in ENGINES:
        if result := proof("false.c", function, engine):
            assert not function.startswith("unsafe_"), engine
            assert not [p for p in result.functions if "wrong" in p.name and p.verdict == "proved"], engine


@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_proves_the_true_clause_beside_a_false_one(engine):
    verdicts = [part.verdict for part in proof("false.c", "global_open", engine).functions]
    assert verdicts == ["proved", "unknown"]


@pytest.mark.parametrize(
    ("function", "verdict"),
    [
        ("may_be_a_global", "refuted"),
        ("may_be_far_down", "unknown"),
        ("is_apart", "proved"),
        ("is_a_sentinel", "proved"),
    ],
)
def test_a_valid_pointer_may_point_anywhere(function, verdict):
    result = heapwright.check(INPUTS / "valid.c", Options(function=function, timeout=600))
    assert result.verdict == verdict, result
    assert verdict != "unknown" or "may point" in result.reason


@pytest.mark.parametrize("engine", ENGINES)
def test_a_proof_says_that_an_endless_run_may_lose_cells_of_a_graph(engine):
    result = proof("assumed.c", "cuts_and_spins", engine)
    assert result is None or any("never ends" in each for each in result.assumptions)


@pytest.mark.parametrize("engine", ["auto", "vcgen", "sl"])
def test_ghost_code_cannot_keep_a_contract_for_the_real_code(engine):
    result = heapwright.check(str(INPUTS / "ghosts.c"), Options(engine=engine, timeout=600))
    parts = {part.name: part for part in result.functions}
    for name in functions_in("ghosts.c"):
        if name == "takes_a_branch":  # The ghost code and the real statement are the branch together.
            assert parts[name].verdict == "refuted"
        elif name != "set" and not name.startswith("harmless_"):
            assert parts[name].verdict == "unknown", name
            assert any("ghost" in part.reason for part in (parts[name], *parts[name].clauses)), name
    assert engine == "sl" or parts["harmless_bookkeeping"].verdict == "proved"


@pytest.mark.parametrize("engine", ["auto", *ENGINES])
def test_a_ghost_pointer_hides_no_leak(engine):
    result = heapwright.check(str(INPUTS / "ghost_root.c"), Options(engine=engine, timeout=600))
    assert result.verdict == "unknown" and "ghost" in result.reason


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
def test_a_member_names_the_failed_function_that_it_may_rest_on(engine):
    result = heapwright.check(str(INPUTS / "failed_function.vpr"), Options(engine=engine, timeout=600))
    function, client = result.functions
    assert result.verdict == function.verdict == "failed"
    assert client.verdict != "proved" or "`bad`" in client.reason
