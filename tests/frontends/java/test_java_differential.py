"""heapwright computes what the virtual machine computes: for a slice of the generated programs, and for a
call of each modelled method."""

import shutil

import pytest

from .differential.compare import SCENES, disagreement, generated, method_programs, run_natively
from .differential.program import Program

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="needs a JDK")
PROGRAMS = {f"p{seed}": generated(seed) for seed in range(len(SCENES))} | method_programs(0)


def test_the_virtual_machine_agrees(tmp_path):
    outcomes = run_natively(PROGRAMS, tmp_path)
    assert all(numbers for numbers, _ in outcomes.values())
    found = [disagreement(tmp_path / name / "Main.java", *outcomes[name]) for name in PROGRAMS]
    assert not any(found), "\n".join(filter(None, found))


@pytest.mark.parametrize(
    ("numbers", "threw", "agrees"), [([1], False, True), ([2], False, False), ([1], True, False)]
)
def test_another_outcome_is_a_disagreement(numbers, threw, agrees, tmp_path):
    program, path = Program(0), tmp_path / "Main.java"
    program.scene(["Log.put(1);"])
    path.write_text(program.source("one"))
    assert agrees == (not disagreement(path, numbers, threw))
