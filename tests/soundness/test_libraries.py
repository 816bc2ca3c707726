import runpy
import shutil
from collections import Counter
from pathlib import Path

import pytest

import heapwright

HARNESS = runpy.run_path(str(Path(__file__).with_name("library_harness.py")))
pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@pytest.mark.parametrize("seed", range(1, 5))
def test_no_verdict_on_a_library_disagrees_with_its_native_clients(seed, tmp_path):
    tally = Counter()
    assert list(HARNESS["complaints_on"](seed, tmp_path, tally)) == []
    assert tally["calls"] > 100


@pytest.mark.parametrize(
    ("verdict", "seed", "complaint"), [("proved", 39, "wrong proof"), ("refuted", 19, "false alarm")]
)
def test_a_planted_fault_is_caught(verdict, seed, complaint, tmp_path, monkeypatch):
    """The planted fault: every function gets the same verdict."""
    place = heapwright.Position("")
    parts = tuple(heapwright.Part(name, verdict, place) for name in HARNESS["library"](seed).functions)
    monkeypatch.setattr(heapwright, "check", lambda *_: heapwright.Result("", verdict, functions=parts))
    found = list(HARNESS["complaints_on"](seed, tmp_path, Counter()))
    assert found and all(each.startswith(complaint) for each in found)
