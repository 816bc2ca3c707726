import re
from pathlib import Path
from random import Random

import pytest

import heapwright
from heapwright.budget import Budget
from heapwright.options import Options
from heapwright.pipelines import slcomp
from heapwright.result import GaveUp, Rejected

EXAMPLES = Path(__file__).parents[3] / "examples" / "slcomp"
APPEND = (EXAMPLES / "append.smt2").read_text()
PRELUDE = APPEND[: APPEND.index("(assert")]
EMP = "(_ emp Ref Node)"


@pytest.fixture
def check(tmp_path):
    def run(text, **options):
        path = tmp_path / "problem.smt2"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return heapwright.check(str(path), Options(**options))

    return run


@pytest.mark.parametrize(
    ("name", "verdict"), [("append", "proved"), ("tree_hole", "proved"), ("lasso", "refuted")]
)
def test_examples(name, verdict):
    assert heapwright.check(str(EXAMPLES / f"{name}.smt2"), Options()).verdict == verdict


def test_a_proof_is_shown_on_request(check):
    assert check(APPEND).notes == ()
    proof = "\n".join(check(APPEND, show_proof=True).notes)
    assert "by the induction hypothesis" in proof
    assert "ls(x, y) * ls(y, nil) |- ls(x, nil)" in proof


def test_a_refutation_shows_its_model():
    (finding,) = heapwright.check(str(EXAMPLES / "lasso.smt2"), Options()).findings
    stack, heap = finding.notes
    assert re.search(r"z = (@\d+)", stack)[1] + " -> " in heap


def test_the_stated_status_is_not_believed(check):
    assert check("(set-info :status sat)" + APPEND).verdict == "proved"


@pytest.mark.parametrize(
    ("commands", "verdict"),
    [
        ("", "refuted"),
        ("(assert false)", "proved"),
        ("(assert (= x y)) (assert (not (= y x)))", "proved"),
        ("(assert (sep (pto x (node y)) (ls x y)))", "refuted"),
        ("(assert (and (distinct x y) (sep (pto x (node y)) (ls x y))))", "proved"),
        ("(assert (pto (as nil Ref) (node x)))", "proved"),
        (f"(assert (and (ls x y) (not (and (= x y) {EMP}))))", "refuted"),
        (f"(assert (ls x y)) (assert (not {EMP})) (assert (not (and (distinct x y) (ls x y))))", "proved"),
        ("(assert (or (ls x y) (pto x (node y)))) (assert (not (ls x y)))", "refuted"),
        ("(assert (pto x (node y))) (assert (not (exists ((y Ref)) (pto y (node y)))))", "refuted"),
        ("(assert (exists ((y Ref)) (pto x (node y)))) (assert (not (pto x (node y))))", "refuted"),
        ("(assert (pto x (node y))) (assert (not (exists ((x Ref)) (pto x (node y)))))", "proved"),
        ("(declare-const nil Ref) (assert (pto nil (node |x|)))", "refuted"),
        ("(check-sat) (assert false)", "proved"),
        ("(check-sat) (exit) (assert false)", "refuted"),
    ],
)
def test_meaning(check, commands, verdict):
    assert check(f"{PRELUDE}{commands}(check-sat)").verdict == verdict


@pytest.mark.parametrize(
    ("commands", "named"),
    [
        ("(assert (wand (ls x y) (ls x y)))", "`wand`"),
        ("(assert (sep true (ls x y)))", "pure formula under `sep`"),
        ("(assert (and (ls x y) (ls y x)))", "`and` of two spatial"),
        (f"(assert (= x y)) (assert (not {EMP}))", "no spatial part"),
        ("(assert (sep (not (ls x y)) (ls x y)))", "nested `not`"),
        ("(declare-const n Int) (assert (= n 1))", "literal `1`"),
        ("(declare-const b Bool)", "sort `Bool`"),
        ("(push 1)", "`push`"),
        ("(define-fun p () Bool (ls x y))", "mentions a constant"),
        ("(assert (sep" + " (or (ls x y) (ls y x))" * 13 + "))", "limit of 4096"),
        ("(assert (sep" + " (ls x y)" * 1001 + "))", "limit of 1000"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_outside_the_fragment_is_named(check, commands, named):
    result = check(f"{PRELUDE}{commands}(check-sat)")
    assert result.verdict == "unknown"
    assert named in result.reason


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ("(assert (ls x w))", "`w` is not declared"),
        ("(assert (ls x))", "expected 2 arguments"),
        ("(assert (list x))", "`list` is not a formula"),
        ("(declare-const n Int) (assert (= n x))", "sort `Int`"),
        ("(declare-const x Ref)", "declared twice"),
        ("(assert (ls x y)", "never closed"),
        (")", "closes nothing"),
        ("(" * 500, "nesting"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_is_located(check, commands, cause):
    result = check(f"{PRELUDE}{commands}(check-sat)")
    assert result.verdict == "rejected"
    assert cause in result.findings[0].message
    assert result.findings[0].position.line == PRELUDE.count("\n") + 1


def test_a_file_that_asks_nothing_is_rejected(check):
    assert "check-sat" in check(PRELUDE).findings[0].message


def test_a_file_saved_on_windows(check):
    assert (
        check(b"\xef\xbb\xbf; caf\xe9\r\n" + APPEND.replace("\n", "\r\n").strip().encode()).verdict
        == "proved"
    )


def test_mutated_files_never_crash(tmp_path):
    random = Random(1)
    path = tmp_path / "mutant.smt2"
    verdicts = set()
    for _ in range(600):
        text = random.choice(sorted(EXAMPLES.glob("*.smt2"))).read_text().split("\n", 1)[1]
        tokens = re.findall(r"[()]|[^\s()]+", text)
        words = [token for token in tokens if token not in "()"]
        for _ in range(random.randint(1, 2)):
            place = random.randrange(len(tokens))
            tokens[place] = random.choice([*random.choices(words, k=4), "", "()", "(x y)", "||", '"', "0"])
        path.write_text(" ".join(tokens))
        try:
            verdicts.add(slcomp.check(str(path), Options(show_proof=True), Budget(600, 20_000)).verdict)
        except (Rejected, GaveUp) as stop:
            verdicts.add(type(stop).__name__)
    assert {"proved", "refuted", "Rejected", "GaveUp"} <= verdicts
