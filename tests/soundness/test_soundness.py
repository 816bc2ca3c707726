import runpy
import shutil
from collections import Counter
from pathlib import Path

import pytest

import heapwright.verify.portfolio

HARNESS = runpy.run_path(str(Path(__file__).with_name("harness.py")))
pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@pytest.mark.parametrize("seed", [*range(30), 14976])
def test_no_engine_disagrees_with_native_runs(seed, tmp_path):
    assert HARNESS["examine"](seed, HARNESS["ENGINES"], tmp_path, Counter()) == []


def test_a_planted_fault_is_caught(tmp_path, monkeypatch):
    """The planted fault: the prover no longer looks for leaks."""

    def blind_to_leaks(engine, task):
        task.program.checks = task.program.checks._replace(leaks=False)
        return heapwright.verify.portfolio.prover_for(engine, task)

    monkeypatch.setitem(HARNESS["proves"].__globals__, "prover_for", blind_to_leaks)
    assert any(HARNESS["examine"](seed, ["sl"], tmp_path, Counter()) for seed in range(30))
