"""Corners of C. A line of `corners/*.txt` is a name, declarations up to any `@`, and the body of `main`."""

import runpy
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.budget import Budget
from heapwright.engines.bounded.search import Search
from heapwright.frontends.c.reader import read
from heapwright.pipelines.c import check as check_here
from heapwright.semantics.counterexample import Confirmer

HERE = Path(__file__).parent
HARNESS = runpy.run_path(str(HERE / "harness.py"))
PRELUDE = """#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
void reach_error(void), __VERIFIER_assume(int);
#define ANY __VERIFIER_nondet_int()
struct n { struct n *next; int key; };
void *keep;
#define NEW ((struct n *)calloc(1, sizeof(struct n)) ?: (abort(), (struct n *)0))
#define LIST struct n *h = 0; while (ANY) { struct n *p = NEW; p->next = h; h = p; }
#define FREE while (h) { struct n *p = h; h = p->next; free(p); }
"""


def corners(*tables):
    lines = [line for table in tables for line in (HERE / f"corners/{table}.txt").read_text().splitlines()]
    cases = [line.split(": ", 1) for line in lines]
    return pytest.mark.parametrize(
        "path", [text for _, text in cases], ids=[n for n, _ in cases], indirect=True
    )


@pytest.fixture
def path(request, tmp_path):
    before, _, body = request.param.rpartition("@")
    (tmp_path / "corner.c").write_text(f"{PRELUDE}{before}\nint main(void) {{\n{body}\nreturn 0;\n}}\n")
    return tmp_path / "corner.c"


@corners("proved")
def test_safe_programs_are_proved(path):
    result = check(path)
    assert result.verdict == "proved", result


@corners("unrefuted")
def test_safe_programs_beyond_the_model_raise_no_alarm(path):
    assert check(path, Options(engine="bounded")).verdict in ("unknown", "proved")


@corners("refuted")
def test_faults_are_found(path):
    result = check(path)
    assert result.verdict == "refuted", result


@corners("refuted", "unproved")
def test_no_engine_proves_a_faulty_program(path):
    program = read(str(path), Options())
    assert [engine for engine in HARNESS["ENGINES"] if HARNESS["proves"](engine, program)] == []
    search = Search(program, Budget(60), Confirmer(program, Budget(60)))
    search.widen(5_000)
    assert search.found or search.doubt or not search.is_exhausted


@corners("vacuous")
def test_a_program_whose_runs_are_all_cut_off_fails(path):
    result = check(path)
    assert (result.verdict, [finding.id for finding in result.findings]) == ("failed", ["vacuous"])


@pytest.mark.parametrize(
    ("path", "id"),
    [
        ("int t[4]; @ int i = ANY; if (i >= 0 && i + 1 < 4) t[i] = 1;", "arithmetic"),
        ("int i = ANY; if (i == 2147483647) { keep = (char *)0 + (i + 1 & 1); free(&i); }", "invalid-free"),
    ],
    indirect=["path"],
)
def test_an_overflow_is_the_fault_only_if_the_failure_needs_it(path, id):
    assert [finding.id for finding in check(path).findings] == [id]


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("void walk(void) { if (ANY) walk(); } @ walk();", True),
        ("void walk(int n) { if (n) walk(n - 1); } @ walk(3);", False),
    ],
    indirect=["path"],
)
def test_a_recursion_is_named_if_its_depth_grows_with_the_input(path, named):
    assert any("`walk`" in line for line in check(path).assumptions) == named


@pytest.mark.parametrize("path", ["LIST FREE"], indirect=True)
def test_an_error_in_one_prover_lets_the_next_one_try(path, monkeypatch):
    monkeypatch.setattr("heapwright.engines.sl.prover._MainStrategy.prove", lambda *_: 1 // 0)
    result = check_here(str(path), Options(), Budget(600))
    assert (result.verdict, result.stats.engine) == ("proved", "forest")


@pytest.mark.parametrize("engine", ["auto", "sl", "forest"])
@pytest.mark.parametrize("path", ["int f(int n) { return n ? f(n) : 0; } @ f(ANY);"], indirect=True)
def test_a_recursion_that_repeats_itself_is_refuted_with_any_engine(path, engine):
    assert [finding.id for finding in check(path, Options(engine=engine)).findings] == ["stack-overflow"]
