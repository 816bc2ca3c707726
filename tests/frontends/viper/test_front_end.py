import random
import re
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.forms.viper_text import show
from heapwright.frontends.viper import load, parse
from heapwright.result import Rejected

ROOT = Path(__file__).parents[3]
PRELUDE = "field f: Int predicate P(x: Ref) { acc(x.f) } predicate Hidden()\n"


def first_precondition(text):
    program = parse(f"{PRELUDE}method m(a: Int, b: Bool, x: Ref, s: Seq[Int]) requires {text}", "m.vpr")
    return program.methods["m"].requires[0]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a + 1 * 2 > 0 && b || b ==> b ==> b", "a + 1 * 2 > 0 && b || b ==> b ==> b"),
        ("(b ==> b) ==> a - (a - 1) == -a", "(b ==> b) ==> a - (a - 1) == -a"),
        ("0 <= a < |s|", "0 <= a && a < |s|"),
        ("s[1..a] == s[0 := 1]", "s[..a][1..] == s[0 := 1]"),
        ("|s[..|s|]| > 0", "|s[..|s|]| > 0"),
        ("acc(x.f) --* P(x) && b", "acc(x.f) --* P(x) && b"),
        ('@note("any") unfolding P(x) in x.f > 0', "unfolding P(x) in x.f > 0"),
    ],
)
def test_expressions_are_read_and_shown(text, shown):
    assert show(first_precondition(text)) == shown


def test_the_context_decides_what_division_means():
    assert first_precondition("a / 2 == 1").args[0].op == "div"
    assert first_precondition("acc(x.f, a / 2)").args[1].op == "/"


@pytest.mark.parametrize(
    ("text", "id", "words"),
    [
        ("method m( {}", "parser.error", "expected a name"),
        ("method m() { 1 + 1 }", "parser.error", "expected a statement"),
        ('import "absent.vpr"', "parser.error", "not found"),
        ("import <../../parser.py>", "parser.error", "not found"),
        ("define A B define B A method m() requires A", "parser.error", "recursive"),
        ("define A(x) x method m() requires A", "parser.error", "takes 1 arguments"),
        ('domain D interpretation (SMTLIB: "Int) (assert false") {}', "parser.error", "SMT-LIB"),
        ("method m() requires " + "(" * 500 + "true" + ")" * 500, "parser.error", "limit"),
        ("method m() requires 1" + " + 1" * 30_000 + " > 0", "parser.error", "limit"),
        ("method m() { assert y }", "typechecker.error", "no variable `y`"),
        ("method m(a: Int) { assert a }", "typechecker.error", "expected Bool"),
        ("method m(a: Int) { a := 1 }", "typechecker.error", "cannot be assigned"),
        ("method m(a: Int) { var a: Int }", "typechecker.error", "already declared"),
        ("method P() {}", "typechecker.error", "already declared"),
        ("method m() { assert forall i: Int :: i == i; var i: Int }", "typechecker.error", "`i` is already"),
        ("adt L { K(f: Int) }", "typechecker.error", "`f` is declared twice"),
        ("adt L { K(P: Int) }", "typechecker.error", "`P` is declared twice"),
        ("adt L { K(J: Int) J() }", "typechecker.error", "`J` is declared twice"),
        ("adt L[T] { K(T: Int) }", "typechecker.error", "`T` is declared twice"),
        ("adt L { K() } function isK(): Bool", "typechecker.error", "`isK`, the test"),
        ("adt L { K() } adt M { J(isK: Bool) }", "typechecker.error", "`isK`, the test"),
        ("adt L[T, T] { K(part: T) }", "typechecker.error", "type parameter `T`"),
        ("domain D[P] {}", "typechecker.error", "type parameter `P`"),
        ("adt L { K(part: Int) } derives { contains without f }", "typechecker.error", "has no part `f`"),
        ("adt L { K(part: Int) } derives { contains contains }", "typechecker.error", "derived twice"),
        ("adt L { K(part: Int) } derives { order }", "parser.error", "`contains`"),
        (
            "method m(x: Ref) requires acc(x.f) decreases old(x.f)",
            "consistency.error",
            "`old` is not allowed",
        ),
        ("method m() ensures old[l](true) { label l }", "consistency.error", "no label `l`"),
        ("method m(x: Ref) { assume [true, old[absent](x.f) > 0] }", "consistency.error", "no label"),
        ("adt T { A() } define A 3", "parser.error", "already in use"),
        ("define both(a, a) a", "parser.error", "two parameters"),
        ("method m(P: Int)", "typechecker.error", "already declared"),
        ("method m(s: Seq[Int]) requires forall i: Int :: { s[i + 1] } true", "consistency.error", "`i + 1`"),
        ("method m(t: Tree)", "typechecker.error", "`Tree` is not declared"),
        ("method m() { var s: Set[Int] := Seq(1) }", "typechecker.error", "expected Set[Int]"),
        ("method m(x: Ref) { assert !acc(x.f) }", "consistency.error", "not in a value"),
        ("method m() { var p: Perm := wildcard }", "consistency.error", "amount"),
        ("method m() { unfold Hidden() }", "consistency.error", "abstract"),
        ("method m() { goto nowhere }", "consistency.error", "no label"),
        ("method m(x: Ref) requires old(x.f) > 0", "consistency.error", "precondition"),
        ("method m(x: Ref) { package true --* perm(x.f) == none }", "consistency.error", "in a wand"),
        ("method m(x: Ref) { package true --* true { x.f := 1 } }", "consistency.error", "proof script"),
        ("method m() { assert forall i: Int :: { i + 1 } true }", "consistency.error", "trigger"),
        ("function g(): Bool requires g()", "consistency.error", "depends on itself"),
        ("domain D { axiom { forall x: Ref :: x.f > 0 } }", "consistency.error", "axiom"),
        ('domain D { function g(a: Int): Int interpretation "bvnot" }', "consistency.error", "no `bvnot`"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_is_rejected_with_its_cause(text, id, words, tmp_path):
    path = tmp_path / "bad.vpr"
    path.write_text(PRELUDE + text)
    result = check(path)
    assert result.verdict == "rejected"
    assert result.findings[0].id == id
    assert words in result.findings[0].message


def test_each_type_error_is_reported():
    with pytest.raises(Rejected) as rejection:
        parse("method m() {\n assert 1\n assert true\n assert null\n}", "m.vpr")
    assert [finding.position[1:3] for finding in rejection.value.findings] == [(2, 9), (4, 9)]


def test_macros_capture_no_variable(tmp_path):
    path = tmp_path / "macros.vpr"
    path.write_text("""
        define swap(a, b) { var t: Int := a; a := b; b := t }
        define below(n) forall i: Int :: i < n ==> i + 1 <= n
        method m() { var t: Int := 1; var i: Int := 2; swap(t, i); swap(t, i); swap(t, i)
          assert t == 2 && i == 1 && below(i) }""")
    assert check(path).verdict == "proved"


def test_built_in_imports_leave_the_users_names_free(tmp_path):
    path = tmp_path / "names.vpr"
    path.write_text(
        "field a: Int method b(bounded: Int) decreases bounded { if (bounded > 0) { b(bounded - 1) } }"
    )
    assert check(path).verdict == "proved"


def test_imports_are_read_once_and_listed(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "a.vpr").write_text('import "../main.vpr"\nmethod wrong() { assert false }')
    (tmp_path / "main.vpr").write_text('import "lib/a.vpr" import "lib/a.vpr" import <decreases/all.vpr>')
    result = check(tmp_path / "main.vpr")
    assert result.sources == (str(tmp_path / "lib" / "a.vpr"),)
    assert [finding.position[:2] for finding in result.findings] == [(result.sources[0], 2)]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    source = ROOT / "examples" / "viper" / "account.vpr"
    path = tmp_path / "account.vpr"
    path.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n") + b"// caf\xe9")
    assert show(load(str(path)).methods["transfer"].ensures[1]) == "from.balance >= 0"
    assert check(path).findings[0].position[1:] == check(source).findings[0].position[1:]


def test_mutated_programs_never_crash(tmp_path):
    rng = random.Random(5)
    sources = sorted((ROOT / "tests" / "engines" / "symex" / "programs").glob("*.vpr"))
    texts = [re.findall(r"\w+|[^\w\s]+|\s+", re.sub("//.*", "", path.read_text())) for path in sources]
    accepted = []
    for _ in range(300):
        tokens = list(rng.choice(texts))
        tokens[rng.randrange(len(tokens))] = rng.choice(["", f" {rng.choice(tokens)} "])
        try:
            parse("".join(tokens), "mutant.vpr")
            accepted.append("".join(tokens))
        except Rejected as rejection:
            assert rejection.findings[0].position.line > 0
    for text in accepted[:15]:
        (tmp_path / "mutant.vpr").write_text(text)
        assert not check(tmp_path / "mutant.vpr", Options(timeout=300)).internal_error, text


@pytest.mark.parametrize("name", ["empty.vpr", "empty.chalice", "empty.scala"])
@pytest.mark.parametrize("text", ["", " \n\t\n"])
def test_a_file_without_text_is_rejected(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    result = check(tmp_path / name)
    assert result.verdict == "rejected" and "empty" in result.findings[0].message


def test_destructors_may_share_names_with_each_other_and_with_variables():
    text = "adt L { K(part: Int) } adt M { J(part: Bool) } method m(part: L) requires J(true).part"
    assert parse(text, "m.vpr").methods["m"].requires[0].name == "M.part"
