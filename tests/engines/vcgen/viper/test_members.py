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


@pytest.mark.parametrize(("last", "verdict"), [(1, "proved"), (0, "failed")])
def test_many_objects(tmp_path, last, verdict):
    names = [f"x{i}" for i in range(100)]
    contract = " ".join(f"requires acc({x}.f) ensures acc({x}.f) && {x}.f > old({x}.f)" for x in names)
    body = " ".join(f"{x}.f := {x}.f + {last if x == names[-1] else 1}" for x in names)
    parameters = ", ".join(f"{x}: Ref" for x in names)
    assert verify(tmp_path, f"field f: Int method m({parameters}) {contract} {{ {body} }}").verdict == verdict


@pytest.mark.parametrize(("most", "verdict"), [(200, "proved"), (199, "failed")])
def test_many_branches(tmp_path, most, verdict):
    flags = ", ".join(f"b{i}: Bool" for i in range(200))
    body = " ".join(f"if (b{i}) {{ x.f := x.f + 1 }}" for i in range(200))
    contract = f"requires acc(x.f) ensures acc(x.f) && old(x.f) <= x.f && x.f <= old(x.f) + {most}"
    assert (
        verify(tmp_path, f"field f: Int method m(x: Ref, {flags}) {contract} {{ {body} }}").verdict == verdict
    )


def test_a_solver_that_gives_up_yields_unknown(tmp_path, monkeypatch):
    from heapwright.engines.vcgen.viper import solving

    text = "method m(a: Int, b: Int) requires a > b + 1 { assert a > b }"
    monkeypatch.setattr(solving, "_SINGLE", solving._SINGLE._replace(rlimit=1))
    assert verify(tmp_path, text).verdict == "proved"
    assert verify(tmp_path, text.replace("a > b }", "a > b + 2 }")).verdict == "unknown"
    monkeypatch.setattr(solving, "_SHORT", solving._SHORT._replace(rlimit=1))
    result = verify(tmp_path, text)
    assert result.verdict == "unknown"
    assert "reached its limit" in result.reason
