import runpy
import shutil
from collections import Counter
from pathlib import Path

import pytest

import heapwright.verify.provers

HARNESS = runpy.run_path(str(Path(__file__).with_name("harness.py")))
pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def complaints(seeds, engines, folder):
    return list(HARNESS["complaints_on"](seeds, engines, folder, Counter()))


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_no_engine_disagrees_with_native_runs(first, tmp_path):
    assert complaints(range(first, first + 20), [], tmp_path) == []


def test_no_verdict_on_buffers_disagrees_with_native_runs(tmp_path):
    tally = Counter()
    assert list(HARNESS["complaints_on"](range(24), [], tmp_path, tally, HARNESS["BUFFERS"])) == []
    assert tally["refuted"] >= 8


def test_a_quotient_may_fix_the_value_of_its_divisor(tmp_path):
    assert list(HARNESS["complaints_on"]([14740], [], tmp_path, Counter(), HARNESS["BUFFERS"])) == []


def test_a_planted_fault_is_caught(tmp_path, monkeypatch):
    """The planted fault: the prover no longer looks for leaks."""

    def blind_to_leaks(engine, task):
        task.program.checks = task.program.checks._replace(leaks=False)
        return heapwright.verify.provers.prover_for(engine, task)

    monkeypatch.setitem(HARNESS["proves"].__globals__, "prover_for", blind_to_leaks)
    assert complaints(range(30), ["sl"], tmp_path)
