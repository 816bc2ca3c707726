"""Small tools as users write them. With `-DFAULT=1` each has the fault that its first line names."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.budget import Budget
from heapwright.engines.bounded.samples import Sampler
from heapwright.frontends.c.reader import read
from heapwright.semantics.counterexample import Confirmer

HERE = Path(__file__).parent
TOOLS = HERE / "programs"


@pytest.mark.parametrize("name", ["grep", "head", "ls", "tac", "words"])
def test_a_correct_tool_is_proved(name):
    result = check(TOOLS / f"{name}.c", Options(flags=("-DFAULT=0",), timeout=60))
    assert result.verdict == "proved", result.reason


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    "name",
    sorted(path.stem for path in TOOLS.glob("*.c")),
)
def test_a_faulty_tool_is_refuted_and_fails_natively(name, tmp_path):
    result = check(TOOLS / f"{name}.c", Options(flags=("-DFAULT=1",), reproducer="out.c", timeout=60))
    assert result.verdict == "refuted", result.reason
    (tmp_path / "out.c").write_text(dict(result.artefacts)["out.c"])
    subprocess.run(["cc", "-w", "-fsanitize=address", "out.c"], cwd=tmp_path, check=True)
    run = subprocess.run(["./a.out"], cwd=tmp_path, capture_output=True, env={"ASAN_OPTIONS": "symbolize=0"})
    assert run.returncode != 0
    assert re.search(b"Sanitizer|Assertion|runtime error", run.stderr)


def sampled(path, *flags):
    budget = Budget(600)
    found = Sampler(Confirmer(read(str(path), Options(flags=flags)), budget), budget).run(600_000)
    return found and found.finding.notes[-1]


@pytest.mark.parametrize(
    ("name", "input"),
    [("settings", '"host=' + "a" * 16 + "\\n"), ("calculator", '= "/"'), ("cat", '[2] = "-"')],
)
def test_samples_get_behind_keywords(name, input):
    assert input in sampled(TOOLS / f"{name}.c", "-DFAULT=1")


def test_samples_repeat_a_record_until_a_table_is_full(tmp_path):
    (tmp_path / "a.c").write_text(
        f'#include "{HERE}/prelude.h"\n'
        'int main(void) { int a[3], n = 0, x; while (scanf(" put %d", &x) == 1) a[n++] = x; }'
    )
    assert sampled(tmp_path / "a.c").partition(': "')[2].count("put") == 4


def test_samples_find_nothing_in_a_correct_tool():
    assert sampled(TOOLS / "settings.c", "-DFAULT=0") is None
