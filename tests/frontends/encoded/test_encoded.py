"""The front ends that translate to Viper. A comment on a line of an input names the error expected there."""

import random
import re
from importlib import import_module
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.frontends.viper import parse
from heapwright.result import Rejected
from heapwright.syntax.source import Source

HERE = Path(__file__).parent
LANGUAGES = ["chalice", "scala"]
INPUTS = {
    language: sorted([*HERE.glob(f"inputs/*.{language}"), *HERE.parents[2].glob(f"examples/{language}/*")])
    for language in LANGUAGES
}


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
@pytest.mark.parametrize(
    "path", [path for paths in INPUTS.values() for path in paths], ids=lambda path: path.name
)
def test_errors_are_as_commented(path, engine):
    lines = enumerate(path.read_text().splitlines(), 1)
    expected = {(n, match[1]) for n, line in lines if (match := re.search(r"// ([a-z.]+:[a-z.]+)$", line))}
    result = check(str(path), Options(engine=engine, jobs=1, timeout=300))
    assert {(finding.position.line, finding.id) for finding in result.findings} == expected
    assert result.verdict == ("failed" if expected else "proved")
    shown = [*result.assumptions, *(part.name for part in result.functions)]
    for finding in result.findings:
        shown += [finding.message, *finding.notes, *(step.text for step in finding.trace)]
    assert not [text for text in shown if "$" in text]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_mutant_is_encoded_as_valid_viper_or_rejected_at_a_line(language):
    paths, encode = INPUTS[language], import_module(f"heapwright.frontends.{language}").encode
    generator = random.Random(11)
    for _ in range(250):
        words = re.findall(r"\w+|\s+|.", generator.choice(paths).read_text())
        words[generator.randrange(len(words))] = generator.choice(["", *words])
        try:
            encoding = encode(Source("mutant", "".join(words)))
        except Rejected as rejection:
            assert rejection.findings[0].position.line > 0
        else:
            parse(encoding.text, "mutant")


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_emitted_encoding_gets_the_same_verdict(language, tmp_path):
    path, output = str(INPUTS[language][0]), tmp_path / "out.vpr"
    ((_, text),) = check(path, Options(emit="viper", output=str(output))).artefacts
    output.write_text(text)
    assert check(path, Options(emit="viper")).notes == (text,)
    assert check(str(output), Options(jobs=1)).verdict == check(path, Options(jobs=1)).verdict


def test_one_member_is_chosen_by_its_source_name():
    result = check(str(HERE / "inputs/locks.chalice"), Options(function="bracket_ok"))
    assert [(part.name, part.verdict) for part in result.functions] == [("Cell.bracket_ok", "proved")]


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        ("method m() { y := 1 }", "`y` is not declared"),
        ("method m(n: int) { n := 1 }", "`n` cannot be assigned"),
        ("method m() requires acc(x) || true {}", "`acc(x)` is a permission"),
        ("predicate p { waitlevel << mu }", "`waitlevel` is allowed only"),
        ("method m() { rd acquire this }", "read locks are not supported"),
        ("method m() lockchange this { fork m() }", "cannot be forked"),
        ("method m() { x := true }", "expected `int`, found `bool`"),
        ("method m() { const n := 1; n := 2 }", "`n` cannot be assigned"),
        ("method m() { var c := new C { x := 1, x := 2 } }", "`x` is initialised twice"),
    ],
)
def test_bad_chalice_is_rejected_by_name(member, cause, tmp_path):
    path = tmp_path / "bad.chalice"
    path.write_text(f"class C {{ var x: int\n{member}\n}}")
    result = check(str(path), Options())
    assert (result.verdict, result.findings[0].position.line) == ("rejected", 2)
    assert cause in result.findings[0].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("class B extends A", "the extends clause"),
        ("case class B(x: Int)", "the modifier `case`"),
        ("trait B", "the trait"),
        ("class B[T]", "the type parameters"),
        ("class B(s: String)", "the type `String`"),
        ("class B { def f(x: Int): Int = x match { case _ => 1 } }", "the match"),
        ("class B { def f(): Unit = for (i <- 1 to 2) {} }", "the for"),
        ("class B { val a: Int = b; val b = 1 }", "using `b` before it is initialised"),
        ("class B { val self: B = this }", "letting `this` escape"),
        ("class B { val a = f(); def f(): Int = 1 }", "under construction"),
        ("class B { lazy val a: Int = a + 1 }", "reads the same `lazy val`"),
        ("class B(val a: Int) { def f(): Unit = a = 1 }", "`a` is not a `var`"),
        ("class B { val a = 2147483648 }", "not a decimal `Int`"),
        ("object B { val a = new A }", "code that runs when it is initialised"),
        ("class B { def f(: Int }", "not valid Scala"),
    ],
)
def test_scala_outside_the_subset_is_rejected_by_name(text, cause, tmp_path):
    path = tmp_path / "bad.scala"
    path.write_text(f"class A // é\n{text}\n", encoding="utf-8")
    result = check(str(path), Options())
    assert (result.verdict, result.findings[0].position.line) == ("rejected", 2)
    assert cause in result.findings[0].message


def test_a_long_conjunction_is_no_deep_nesting(tmp_path):
    path = tmp_path / "wide.chalice"
    path.write_text(
        f"class C {{ method m(n: int) requires {' && '.join(['n > 0'] * 450)} {{ assert n > 0 }} }}"
    )
    assert check(path, Options(timeout=300)).verdict == "proved"


@pytest.mark.parametrize(("between", "joined"), [("", "a"), ("s := t", "b")])
def test_a_join_follows_its_token(tmp_path, between, joined):
    path = tmp_path / "tokens.chalice"
    for owner in "ab":
        path.write_text(
            f"""class C {{ var n: int
              method work() requires acc(n) ensures acc(n) {{ }}
              method m() {{
                var a := new C; var b := new C
                fork s := a.work(); fork t := b.work()
                {between}
                join s
                {owner}.n := 1 }} }}"""
        )
        assert check(path, Options(timeout=300)).verdict == ("proved" if owner == joined else "failed")
