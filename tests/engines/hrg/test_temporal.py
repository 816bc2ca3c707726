import pytest

import heapwright
from heapwright.options import Options


def temporal_clauses(path):
    result = heapwright.check(str(path), Options(engine="hrg", timeout=600))
    clauses = [clause for part in result.functions for clause in part.clauses]
    return result, [clause.verdict for clause in clauses if clause.name.startswith("temporal")]


def test_lindstrom_has_had_cur_on_every_node(examples):
    result, verdicts = temporal_clauses(examples / "temporal/lindstrom.c")
    assert result.verdict == "proved" and verdicts == ["proved"]


def test_ten_clauses_are_proved(examples):
    result, verdicts = temporal_clauses(examples / "temporal/holds.c")
    assert result.verdict == "proved" and verdicts == ["proved"] * 10


def test_ten_clauses_are_refuted_with_a_path(examples):
    result, verdicts = temporal_clauses(examples / "temporal/fails.c")
    assert verdicts == ["refuted"] * 10
    assert sum(finding.id == "temporal" and bool(finding.trace) for finding in result.findings) == 10


@pytest.mark.parametrize("function", ["finish_every_other", "reverse", "poll"])
def test_the_engine_proves_none_of_the_false_ones(function, examples, prove):
    parts = prove(examples / "temporal/fails.c", function).functions
    assert {part.verdict for part in parts if part.name.startswith("temporal")} == {"unknown"}


@pytest.mark.parametrize(
    ("callee", "verdict"),
    [("", "proved"), ("while (x) {}", "unknown"), ("if (x && x->next) abort();", "unknown")],
)
def test_a_callee_that_does_not_return_ends_the_positions(callee, verdict, prove, tmp_path):
    path = tmp_path / "call.c"
    path.write_text(
        "#include <stdlib.h>\nstruct n { struct n *next; };\n"
        f"static void callee(struct n *x) {{ {callee} }}\n"
        "//@ requires \\list(x, next); ensures \\list(x, next); temporal \\eventually(\\terminated);\n"
        "void f(struct n *x) { callee(x); }\n"
    )
    assert prove(path, "f").functions[-1].verdict == verdict
