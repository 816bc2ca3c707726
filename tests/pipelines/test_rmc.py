"""Regular models, from their files to their verdicts."""

import random
import re
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.budget import Budget
from heapwright.frontends.rmc import read_model
from heapwright.result import GaveUp, Rejected

EXAMPLES = Path(__file__).parents[2] / "examples" / "rmc"
MODELS = sorted(EXAMPLES.glob("*.rmc"))
RING = (EXAMPLES / "token_ring.rmc").read_text()


@pytest.fixture
def run(tmp_path):
    def run(text, **options):
        (tmp_path / "model.rmc").write_bytes(text.encode())
        return check(tmp_path / "model.rmc", Options(timeout=600, **options))

    return run


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_example(path):
    result = check(path, Options(timeout=600))
    assert result.verdict == ("refuted" if path.stem.endswith("_bad") else "proved")
    assert all(finding.trace[0].text.startswith("initially: ") for finding in result.findings)


@pytest.mark.parametrize("abstraction", ["height", "predicate"])
@pytest.mark.parametrize("name", ["token_ring", "mutex_formulas", "two_way_token", "tree_arbiter"])
def test_each_abstraction_alone(name, abstraction):
    options = Options(timeout=600, abstraction=abstraction)
    assert check(EXAMPLES / f"{name}.rmc", options).verdict == "proved"
    assert check(EXAMPLES / f"{name}_bad.rmc", options).verdict == "refuted"


def test_a_trace_names_its_transitions():
    [finding] = check(EXAMPLES / "token_ring_bad.rmc", Options(timeout=600)).findings
    assert [step.text for step in finding.trace] == ["initially: T N", "pass: N T", "wrap: T T"]


@pytest.mark.parametrize("name", ["token_ring", "two_way_token"])
def test_the_invariant_can_be_pasted_as_the_initial_set(run, name):
    text = (EXAMPLES / f"{name}.rmc").read_text()
    [invariant] = run(text, show_invariants=True).invariants
    claim, body = invariant.cases[0].split("\n", 1)
    assert "outside" not in claim
    assert run(re.sub(r"Initial \{[^}]*", "Initial {" + body, text)).verdict == "proved"


def test_a_transducer_may_insert_and_delete(run):
    model = """Initial { init: s; accepting: s; }
        Transition grow { init: s; s -> s a/a; s -> t /a; t -> u /a; accepting: u; }
        Transition shrink { init: s; s -> s a/a; s -> t a/; %s accepting: u; }
        Bad { init: even; even -> odd a; odd -> even a; accepting: odd; }"""
    assert run(model % "t -> u a/;").verdict == "proved"
    assert run(model % "t -> u;").verdict == "refuted"


def test_settings_of_other_tools_and_windows_files_change_nothing(run):
    text = "\ufeff" + RING + "closedUnderTransitions;\nautomatonStateGuessing: 0 .. 4;"
    assert run(text.replace("\n", "\r\n")).verdict == "proved"


def test_an_empty_set_is_pointed_out(run):
    assert "`Bad` has no configuration" in run(RING.replace("none, many", "nobody")).notes[0]


@pytest.mark.parametrize(
    ("initial", "pattern", "matches"),
    [
        ("(A . B) . C", "A . B", True),
        ("A . (B . C)", "A . B", True),
        ("(0 || A) . (0 . B || 0) . C", "A . B . C", True),
        ("C || A . B", "A . B", True),
        ("(A || C) . B", "A . B", False),
        ("A . (B || C)", "A . B", False),
        ("C . A . B", "A . B", False),
        ("B . A", "A . B", False),
        ("(B || C) || 0 . A . 0", "A || B", True),
        ("(A || B) . C", "B || A", True),
        ("A . C || B", "A || B", False),
        ("A || B", "A || A", False),
        ("A . C || B", "active: A, B", True),
        ("C . A || B", "active: A, B", False),
    ],
)
def test_patterns_match_up_to_the_laws_of_processes(run, initial, pattern, matches):
    result = run(f"processes; Initial {{ {initial}; }} Rules {{ }} Bad {{ {pattern}; }}")
    assert result.verdict == ("refuted" if matches else "proved")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("alphabet: T;", "no `Initial` block"),
        (RING.replace("Bad {", "Worse {"), "found `Worse`"),
        (RING.replace("init: none;", ""), "no `init:` line"),
        (RING.replace("T/N", "T"), "expected `/`"),
        (RING + "Bad { }", "given twice"),
        (RING + "trees;", "must be the first"),
        ("alphabet: T;" + RING, "`N` is not in the alphabet"),
        ('Initial { "true" }', "needs a line `alphabet"),
        ('alphabet: A; Initial { "A = A\'" }', "only in a `Transition`"),
        ('alphabet: A; Initial { "A = B" }', "`B` is not declared"),
        ("trees; Initial { a(q) -> r; accepting: r; }", "leads to the state `q`"),
        ('trees; alphabet: a; Initial { a(q) -> q; } Bad { "true" }', "two children or none"),
        ("processes; Initial { A; } Rules { A . A || A -> 0; }", "not by both"),
        ("processes; Initial { A; } Rules { } Bad { B; }", "`B` is in no initial term"),
    ],
)
def test_bad_input_is_rejected_with_its_cause(run, text, cause):
    result = run(text)
    assert result.verdict == "rejected"
    assert cause in result.findings[0].message and result.findings[0].position.line


def test_mutated_models_are_read_or_rejected(tmp_path):
    generator = random.Random(4)
    rejected = 0
    for _ in range(400):
        pieces = re.findall(r"\w+|\s+|.", generator.choice(MODELS).read_text())
        pieces[generator.randrange(len(pieces))] = generator.choice(["", *pieces])
        (tmp_path / "model.rmc").write_text("".join(pieces))
        try:
            read_model(str(tmp_path / "model.rmc"), Budget(1e9, 10**5))
        except (Rejected, GaveUp):
            rejected += 1
    assert 0 < rejected < 400
