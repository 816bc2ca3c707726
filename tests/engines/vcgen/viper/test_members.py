"""Each line of a program that must fail ends in a comment with the error's id."""

import re
from pathlib import Path

import pytest

from heapwright import Options, check

ROOT = Path(__file__).parents[4]
OWN = sorted((Path(__file__).parent / "programs").glob("*.vpr"))
SHARED = sorted([*ROOT.glob("tests/engines/symex/programs/*.vpr"), *ROOT.glob("examples/viper/*.vpr")])
#: Where the left side decides the footprint, what remains has only a lower bound: both conjuncts fail.
UNPROVED = ("assert perm(x.f) == 1/2 && perm(x.g) == none", "assert perm(y.f) == none && perm(z.f) == none")


def verify(tmp_path, text):
    path = tmp_path / "program.vpr"
    path.write_text(text)
    return check(path, Options(engine="vcgen", timeout=300))


@pytest.mark.parametrize(
    ("engine", "path"),
    [("vcgen", path) for path in OWN + SHARED] + [("symex", path) for path in OWN],
    ids=lambda value: getattr(value, "stem", value),
)
def test_exactly_the_marked_errors(engine, path):
    wanted = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        wanted += [(number, id) for id in re.findall(r"// ([a-z.]+:[a-z.]+)$", line)]
        wanted += [(number, "assert.failed:assertion.false")] * 2 * (line.strip() in UNPROVED)
    result = check(path, Options(engine=engine, timeout=300))
    assert [(finding.position.line, finding.id) for finding in result.findings] == wanted
    assert (result.verdict, result.stats.engine) == ("failed" if wanted else "proved", engine)


def test_a_correct_method_is_one_query(tmp_path):
    flags = ", ".join(f"b{i}: Bool" for i in range(12))
    body = " ".join(f"if (b{i}) {{ x.f := x.f + 1 }}" for i in range(12))
    contract = "requires acc(x.f) ensures acc(x.f) && x.f >= old(x.f)"
    result = verify(tmp_path, f"field f: Int method m(x: Ref, {flags}) {contract} {{ {body} }}")
    assert (result.verdict, result.stats.transitions) == ("proved", 1)


def test_a_solver_that_gives_up_yields_unknown(tmp_path, monkeypatch):
    from heapwright.engines.vcgen.viper import solving

    monkeypatch.setattr(solving, "_SINGLE", solving._SINGLE._replace(rlimit=1))
    result = verify(tmp_path, "method m(a: Int, b: Int) requires a > b + 1 { assert a > b }")
    assert result.verdict == "unknown"
    assert "reached its limit" in result.reason
