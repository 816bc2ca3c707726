"""Each line of a program that must fail ends in a comment with the error's id."""

import os
import re
from pathlib import Path

import pytest

from heapwright import Options, check

EXAMPLES = Path(__file__).parents[3] / "examples" / "viper"
PROGRAMS = sorted([*(Path(__file__).parent / "programs").glob("*.vpr"), *EXAMPLES.glob("*.vpr")])


def verify(tmp_path, text, **options):
    path = tmp_path / "program.vpr"
    path.write_text(text)
    return check(path, Options(timeout=300, **options))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_exactly_the_marked_errors(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    wanted = [(n, mark[1]) for n, line in lines if (mark := re.search(r"// ([a-z.]+:[a-z.]+)$", line))]
    result = check(path, Options(timeout=300))
    assert [(finding.position.line, finding.id) for finding in result.findings] == wanted
    assert result.verdict == ("failed" if wanted else "proved")
    for part in result.functions if path.parent != EXAMPLES else ():
        assert part.verdict == ("failed" if part.name.startswith("bad_") else "proved"), part.name


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
def test_counterexample_has_values_permissions_and_branches(tmp_path, engine):
    text = """field f: Int
        method m(x: Ref, n: Int, s: Seq[Int]) requires acc(x.f, 1/3) && x.f == 2 * n && s == Seq(n, 1) {
          if (n == -4) { assert x.f > s[1] }
        }"""
    [finding] = verify(tmp_path, text, engine=engine).findings
    assert finding.notes == (
        "where: x = ref1, n = -4, s = Seq(-4, 1)",
        "fields: ref1.f = -8",
        "holding: ref1.f: 1/3",
    )
    assert [step.text for step in finding.trace] == ["`n == -4` is true"]


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
@pytest.mark.parametrize(
    ("member", "shown"),
    [
        ("method m(n: Int) requires n == 3 { assert forall i: Int :: 0 <= i && i <= n ==> i < n }", "i = 3"),
        ("function g(n: Int): Int requires n >= 0 ensures result > 7 { n + 7 }", "n = 0, result = 7"),
        (
            "method m(n: Int) returns (r: Int) ensures r != 4 { if (n > 0) { r := 1 } else { r := -n } }",
            "r = 4",
        ),
        ("method m() { var i: Int := 0; while (i < 9) invariant i < 9 { i := i + 1 } }", "i = 9"),
        ("method m(x: Ref) requires acc(x.f, 1/4) { x.f := 1 }", "ref1.f: 1/4"),
        ("method m(x: Ref) requires x != null && acc(P(x), 1/2) { unfold P(x) }", "P(ref1): 1/2"),
    ],
)
def test_a_failure_shows_what_breaks_it(tmp_path, engine, member, shown):
    text = f"field f: Int predicate P(x: Ref) {{ acc(x.f) }} {member}"
    [finding] = verify(tmp_path, text, engine=engine).findings
    assert any(shown in note for note in finding.notes), finding.notes


def test_branches_are_joined(tmp_path):
    flags = ", ".join(f"b{i}: Bool" for i in range(40))
    body = " ".join(f"if (b{i}) {{ unfold P(x); x.f := x.f + 1; fold P(x) }}" for i in range(40))
    text = f"""field f: Int predicate P(x: Ref) {{ acc(x.f) && x.f >= 0 }}
        method m(x: Ref, {flags}) requires P(x) ensures P(x) {{ {body} }}"""
    result = verify(tmp_path, text)
    assert result.verdict == "proved"
    assert result.stats.states == 120


def test_long_chains_of_updates_stay_provable(tmp_path):
    writes = " ".join(f"cell({i}).f := {i}" for i in range(60))
    text = f"""field f: Int domain D {{ function cell(i: Int): Ref function at(r: Ref): Int
          axiom {{ forall i: Int :: {{ cell(i) }} at(cell(i)) == i }} }}
        method m() requires forall i: Int :: acc(cell(i).f) {{ {writes} assert cell(0).f == 0 }}"""
    assert verify(tmp_path, text).verdict == "proved"


def test_a_solver_that_gives_up_yields_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr("heapwright.engines.symex.prover._THOROUGH", 1)
    result = verify(tmp_path, "method m(a: Int, b: Int) requires a > b + 1 { assert a > b }")
    assert result.verdict == "unknown"
    assert "reached its limit" in result.reason


def test_workers_give_the_same_result(tmp_path, monkeypatch):
    text = "\n".join(f"method m{i}(a: Int) requires a > 5 {{ assert a > {i} }}" for i in range(10))
    alone = verify(tmp_path, text, jobs=1)
    monkeypatch.setattr("heapwright.pipelines.viper._SECONDS_BEFORE_FORKING", -1)
    together = verify(tmp_path, text, jobs=2)
    assert (together.findings, together.functions) == (alone.findings, alone.functions)
    assert [part.verdict for part in together.functions] == ["proved"] * 6 + ["failed"] * 4


def test_one_member_can_be_chosen(tmp_path):
    text = "method good() {} method bad() { assert false }"
    assert verify(tmp_path, text, function="good").verdict == "proved"
    assert verify(tmp_path, text, function="absent").verdict == "rejected"


def test_assumptions_are_listed(tmp_path):
    text = """function f(n: Int): Int { f(n) } method m() ensures false
        domain D { function c(): Int axiom { c() > 0 } }"""
    assert [claim.rpartition(": ")[2] for claim in verify(tmp_path, text).assumptions] == ["f", "m", "D"]


def test_a_jump_into_a_loop_is_unknown(tmp_path):
    result = verify(tmp_path, "method m(b: Bool) { if (b) { goto inside } while (b) { label inside } }")
    assert result.verdict == "unknown"
    assert "enters this loop" in result.reason


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
def test_nothing_is_proved_on_the_strength_of_a_failed_function(tmp_path, engine):
    text = """function absurd(): Int ensures false { 0 }
        predicate uses() { absurd() > 0 }
        method promises() ensures uses() { fold uses() }
        method client() { promises(); unfold uses(); assert false }
        method apart() { }"""
    result = verify(tmp_path, text, engine=engine)
    assert result.verdict == "failed"
    assert [part.verdict for part in result.functions] == ["failed", *["unknown"] * 3, "proved"]
    assert result.functions[3].reason == "it holds if `absurd` does"
    assert verify(tmp_path, text, engine=engine, function="client").assumptions == (
        "these members, which were not checked, are correct: absurd, uses, promises",
    )


def test_a_worker_that_dies_is_an_internal_error(tmp_path, monkeypatch):
    monkeypatch.setattr("heapwright.pipelines.viper._SECONDS_BEFORE_FORKING", -1)
    monkeypatch.setattr("heapwright.engines.symex.members._method", lambda *_: os._exit(9))
    result = verify(tmp_path, "method a() {} method b() {}", jobs=2)
    assert (result.verdict, result.internal_error) == ("unknown", True)


@pytest.mark.parametrize(
    ("left", "verdict"), [("perm(p.f) == 1/2", "proved"), ("perm(x.f) == 1/2", "failed")]
)
def test_many_fractions_are_taken_through_an_alias(tmp_path, left, verdict):
    text = f"""field f: Int
        method m(x: Ref, y: Ref, p: Ref) requires acc(x.f) && acc(y.f) && (p == x || p == y) {{
          {"exhale acc(p.f, 1/200); " * 100}
          assert perm(x.f) + perm(y.f) == 3/2 && x.f == old(x.f) && p.f == old(p.f) && {left}
        }}"""
    result = verify(tmp_path, text)
    assert (result.verdict, len(result.findings)) == (verdict, verdict == "failed")


def test_a_file_without_members_says_so(tmp_path):
    assert verify(tmp_path, "field f: Int").notes == ("there is no method, function or predicate to verify",)


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
@pytest.mark.parametrize(
    ("statement", "verdict"),
    [("assert g0(0) == 25", "proved"), ("assert g0(0) == 24", "failed"), ("refute g0(0) == 25", "failed")],
)
def test_a_distant_function_still_counts(tmp_path, engine, statement, verdict):
    chain = "".join(f"function g{n}(i: Int): Int {{ g{n + 1}(i) + 1 }}\n" for n in range(25))
    text = f"{chain}function g25(i: Int): Int {{ i }} method m() {{ {statement} }}"
    assert verify(tmp_path, text, engine=engine).verdict == verdict


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
@pytest.mark.parametrize(
    "body", ["let p == (perm(b.f)) in acc(b.f) && p == none", "perm(b.f) == none ==> acc(b.f) && acc(b.g)"]
)
def test_an_amount_is_not_read_after_it_has_changed(tmp_path, engine, body):
    text = f"""field f: Int field g: Int method m(x: Ref, s: Set[Ref]) requires x in s {{
        inhale forall b: Ref :: b in s ==> {body}
        assert perm(x.f) == none || perm(x.g) == none }}"""
    result = verify(tmp_path, text, engine=engine)
    assert result.verdict == "unknown" and "reads an amount" in result.reason
