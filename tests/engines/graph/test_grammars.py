"""The counts here are also those that Groove 5.8.1 gives."""

import json
import random
import shutil
from pathlib import Path

import pytest

import heapwright
from heapwright import Options
from heapwright.budget import Budget
from heapwright.cli.explore import main
from heapwright.pipelines import gps
from heapwright.result import GaveUp, Rejected

PHILOSOPHERS = Path(__file__).parents[3] / "examples/gps/philosophers.gps"
GARDEN = "p P; q P; r P; f F; g F; p -h-> f; p -h-> g; q -h-> g"
PICK = "all forall:; one {}:; one -in-> all; p P; p -@-> all; f F; f -@-> one; p -del:h-> f"
ANIMALS = "a type:A flag:f; b type:B; b -sub:-> a; a -out=0..1:e-> a"


def counts(folder):
    result = gps.explore(str(folder), Options(), Budget(60))
    return result.stats.states, result.stats.transitions


@pytest.mark.parametrize(
    ("expected", "start", "rule", "settings"),
    [
        ((3, 3), "a a; b a", "n del:a", ""),
        ((4, 4), "a a; b a", "n del:a", "checkIsomorphism=false"),
        ((2, 1), "a a", "n a; m cnew: b; n -e-> m", ""),
        ((2, 1), "n a; n -e-> x; n -e-> y", "n del: a; n -e-> x", ""),
        ((1, 0), "n a; n -e-> x", "n del: a", "checkDangling=true"),
        ((1, 0), "n a", "n del:a; m a", "matchInjective=true"),
        ((2, 1), "n a", "n a new:b", "checkCreatorEdges=true"),
        ((2, 1), "n a", "n a; m new:; n -e-> m", "rhsIsNAC=true"),
        ((2, 2), "h; k p", "a; b; a -new:=-> b", "checkCreatorEdges=true"),
        ((2, 2), "h; k p", "a; b; a -new:=-> b", "rhsIsNAC=true"),
        ((2, 1), "n a b", "n del:a; x not: b; y not: c; x -or:-> y", ""),
        ((2, 1), "a a; b b; a -e-> b", "a del:a; b b; a -new:=-> b", ""),
        ((4, 4), "a -a-> b; b -b-> c; c -c-> a", "x -del:?l[^a]-> y; z new:; z -?l-> z; x -!=-> y", ""),
        ((4, 4), "a s; a -e-> b; a -e-> c; d -e-> c", "x s; y cnew:m; x -{e.-e.e}-> y; x -e-> y", ""),
        ((1, 0), GARDEN, PICK.format("exists"), ""),
        ((3, 4), GARDEN, PICK.format("existsx"), ""),
        ((3, 9), GARDEN, "all forall:; p P; f F new:x; f -@-> all; p -h-> f", ""),
        ((2, 1), GARDEN, "all forall:; p P; p -@-> all; n int:3; all -count-> n; t cnew: T", ""),
        ((4, 3), "n let:x=0", "n let:x=x+1 test:x<3", ""),
        ((1, 0), "n let:x=0", "n let:x=1/x", ""),
        ((2, 1), "n let:x=2147483647", "n let:x=x+1 test:x>0", ""),
        ((1, 1), "n let:x=0", "n let:x=x+1 test:x>3", "algebraFamily=point"),
    ],
)
def test_rule_elements(grammar, expected, start, rule, settings):
    assert counts(grammar(start, settings=settings, r=rule)) == expected


@pytest.mark.parametrize(
    ("expected", "control"),
    [
        ((3, 5), "a; b;"),
        ((5, 7), "a | b; other;"),
        ((8, 16), "alap any;"),
        ((4, 7), "a*; b;"),
        ((7, 11), "(a|b)+; c;"),
        ((3, 4), "try z; else b; c;"),
        ((3, 5), "if (p) a; else b;"),
        ((4, 8), "until (z) { a|b; }"),
        ((6, 9), "do a|b; while (c)"),
        ((3, 5), "choice { a; b; } or { a; b; }"),
        ((5, 7), "<a|b; a|b;> c;"),
        ((5, 9), "function f() { a|b; } f; f; c;"),
        ((2, 2), "recipe r() { a; z; } try r; else c;"),
        ((3, 4), "recipe r() priority 2 { a; b; }"),
        ((2, 3), "alap { try a; } c;"),
        ((2, 3), "alap { #a; } c;"),
        ((2, 2), "<<c+;>>"),
    ],
)
def test_control_programs(grammar, expected, control):
    rules = {"a": "n del:a", "b": "n del:b", "c": "n del:c", "p": "n c", "z": "n z new:y"}
    assert counts(grammar("n a b c", control, **rules)) == expected


@pytest.mark.parametrize(
    ("expected", "control"),
    [
        ((5, 27), "node x; pick(out x); use(x);"),
        ((4, 24), "int i; value(out i); value(i);"),
        ((2, 11), "value(2); value(3);"),
        ((5, 27), "function f(out node y) { pick(out y); } node x; f(out x); use(x);"),
    ],
)
def test_parameters(grammar, expected, control):
    rules = {"pick": "n a par:0", "use": "n del:a parin:0", "value": "n a; v int: par:0; n -v-> v"}
    assert counts(grammar("n a let:v=1; m a let:v=2; k a let:v=2", control, **rules)) == expected


def test_priorities_and_packages(grammar):
    assert counts(grammar("n a b", p__a=("n del:a", {"priority": "1"}), p__q__b="n del:b")) == (3, 2)


def test_subtypes_match_and_multiplicities_stop(grammar):
    folder = grammar("a type:A; b type:B", types=ANIMALS, r="a type:A; b type:A; a -cnew:e-> b")
    assert counts(folder) == (15, 24)
    [finding] = heapwright.check(folder).findings
    assert "multiplicity" in finding.message and len(finding.trace) == 3


def test_a_forbidden_rule_refutes(grammar):
    folder = grammar("n a b", a="n del:a", b="n del:b", bare=("n not:a not:b", {"actionRole": "forbidden"}))
    [finding] = heapwright.check(folder).findings
    assert finding.position.file.endswith("bare.gpr") and len(finding.trace) == 3


@pytest.mark.parametrize(
    ("cause", "parts"),
    [
        ("not in the type graph", {"types": ANIMALS, "r": "a type:C"}),
        ("has no `g`", {"types": ANIMALS, "r": "a type:A flag:f; a -g-> a"}),
        ("no known prefix", {"r": "a dell:x"}),
        ("cannot be created", {"r": "a -new:x*-> b"}),
        ("in a cycle", {"r": "a forall:; b exists:; a -in-> b; b -in-> a"}),
        ("no enabled rule", {"control": "missing;"}),
        ("does not fit", {"control": "r;", "r": "a parin:0"}),
    ],
)
def test_a_bad_grammar_is_rejected_with_its_cause(grammar, cause, parts):
    result = heapwright.check(grammar("a type:A", **parts))
    assert result.verdict == "rejected" and cause in result.findings[0].message


@pytest.mark.parametrize(
    ("verdict", "options"),
    [
        ("proved", Options(ctl="AG !neighboursEat")),
        ("proved", Options(ctl="EF release", start="five")),
        ("refuted", Options(ctl="AG EF release")),
        ("proved", Options(ltl="G (release -> !final)")),
        ("refuted", Options(ltl="G F release")),
        ("rejected", Options(ctl="G release")),
        ("rejected", Options(ltl="F relase")),
        ("rejected", Options(start="six")),
    ],
)
def test_the_philosophers(verdict, options):
    assert heapwright.check(PHILOSOPHERS, options).verdict == verdict


def test_a_deadlock_is_shown_as_a_run_that_stays():
    [finding] = heapwright.check(PHILOSOPHERS, Options(ltl="G F release")).findings
    assert [step.text.split()[0] for step in finding.trace] == ["start", *["takeLeft,"] * 3, "stay"]


def test_an_infinite_space_is_unknown(grammar):
    result = gps.explore(str(grammar("n let:x=0", r="n let:x=x+1")), Options(), Budget(60, 500))
    assert result.verdict == "unknown"


def test_the_space_is_exported(tmp_path, capsys):
    for name in ("space.json", "space.dot"):
        assert main([str(PHILOSOPHERS), "--output", str(tmp_path / name)]) == 0
    space = json.loads((tmp_path / "space.json").read_text())
    assert (len(space["states"]), len(space["transitions"])) == counts(PHILOSOPHERS) == (6, 11)
    assert (tmp_path / "space.dot").read_text().count('[label="takeLeft"]') == 7


def test_mutated_files_give_a_result_or_a_located_message(tmp_path):
    chance, folder = random.Random(1), shutil.copytree(PHILOSOPHERS, tmp_path / "copy.gps")
    (folder / "control.gcp").write_text(
        "recipe eat() { takeLeft; takeRight; } int i; alap { <eat; release;> }"
    )
    (folder / "system.properties").write_text("controlProgram=control\ntypeGraph=table\n")
    pieces = [
        *"(){}<>|*?!=-.;\"'&0",
        "new:",
        "del:",
        "not:",
        "int:",
        "let:",
        "test:",
        "forall:",
        "par:",
        "\n",
    ]
    outcomes = set()
    for _ in range(400):
        file = chance.choice(sorted(folder.iterdir()))
        text = file.read_text()
        labels = [index + 8 for index in range(len(text)) if text.startswith("<string>", index)]
        at = chance.choice(labels) + chance.choice([0, 0, 5]) if labels else chance.randrange(len(text))
        file.write_text(text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 0, 2]) :])
        formula = "AG(release -> EF takeLeft)".replace(chance.choice("AG(>xyzxyzxyz"), chance.choice(pieces))
        try:
            outcomes.add(gps.check(str(folder), Options(ctl=formula), Budget(60, 2000)).verdict)
        except Rejected as rejection:
            outcomes.add("rejected")
            assert rejection.findings[0].position.file
        except GaveUp:
            pass
        file.write_text(text)
    assert {"proved", "rejected"} <= outcomes
