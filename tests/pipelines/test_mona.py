"""WS1S and WS2S, from files to verdicts."""

import itertools
import random
import re
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.budget import Budget
from heapwright.pipelines import mona
from heapwright.result import GaveUp, Rejected

EXAMPLES = sorted((Path(__file__).parents[2] / "examples" / "mona").glob("*.mona"))


@pytest.fixture
def run(tmp_path):
    def run(text, steps=10**9):
        (tmp_path / "formula.mona").write_text(text)
        return mona.check(str(tmp_path / "formula.mona"), Options(), Budget(1e9, steps))

    return run


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path):
    assert check(path, Options(timeout=600)).verdict == (
        "refuted" if path.stem.endswith("_bad") else "proved"
    )


@pytest.mark.parametrize(
    "text",
    [
        "all1 p: ex1 q: p < q;",
        "~ex2 X: all1 p: p in X;",
        "{0,3} - 2 = {0,1} & {0,3} + 2 = {2,5} & {5,...,2} = empty & {1,...,3,7} = {1,2,3,7};",
        "{1,3} union {2} inter {3} \\ {1} = {1,3};",
        "min {2,5} = 2 & max {2,5} = 5 & min empty = 0 & max empty = 0 & pconst(6) = {1,2};",
        "3 + 4 % 5 = 2 & 1 - 3 % 5 = 3 & 2 * 3 - 7 + 2 = 1;",
        "const c = 7 / 2; var1 x; x = 1 => x - 2 + c = 3;",
        "false => false => false;",
        "var1 x; let1 y = x + 1, z = x in z < y; let0 b = (x < x) in ~b; let2 S = {x} in x in S;",
        "var1 x; assert x > 2; x ~= 1;",
        "var1 x; defaultwhere1(p) = p < 3; x < 3;",
        "var1 x where x < 3; var1 y where y < x; y < 2;",
        "var1 x; ex1 p where p < x: p = p;",
        "var2 $; allpos $; var2 P; P sub $;",
        "var1 $; lastpos $; var1 x; x <= $;",
        "m2l-str; ex1 last: all1 p: p <= last;",
        "m2l-tree; var1 x; x^ in $;",
        "ws2s; var1 x; x.01^ = x.0 & root^ = root & root <= x & {root.1, root.00}^ = {root, root.0};",
        "ws2s; var0 b; var1 x; ex0 c: (c <=> ~b) & (c | b) & x.0 ~= x.1;",
        "ws2s; universe u, v; var1 [u] x; var1 [v] y; x ~= y; root(u)^ = root(u); all1 [x] z: root(u) <= z;",
        "ws2s; guide a -> (b, c), b -> (b, b), c -> (c, c); universe u:0, v:1;"
        "pred top(universe w, var1 p) = root(p, [w]); top(v, root(v)) & ~top(u, root(v));",
    ],
)
def test_valid(run, text):
    assert run(text).verdict == "proved"
    assert run(text + "false;").verdict == "refuted"


def test_the_counterexample_is_least(run):
    [finding] = run("var2 S; var1 x; var0 b; ~(b & x > 2 & S = {1, x});").findings
    assert finding.notes[:4] == (
        "a counterexample of least length (4):",
        "  S = {1,3}",
        "  x = 3",
        "  b = true",
    )


def test_assertions_that_nothing_meets_prove_nothing(run):
    result = run("var1 x; assert x < x; true;")
    assert (result.verdict, result.findings[0].id) == ("failed", "vacuous")


def test_include(run, tmp_path):
    (tmp_path / "small.mona").write_text("pred small(var1 p) = p < 2;")
    assert run('include "small.mona"; small(1) & ~small(2);').verdict == "proved"


def test_what_is_not_supported_is_unknown(run):
    with pytest.raises(GaveUp, match="importing"):
        run('var2 P; import("a.dfa", Q -> P);')


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# only a comment", "states nothing"),
        ("var1 x; x = y;", "`y` is not declared"),
        ("var1 x; var2 x;", "already declared"),
        ("var1 x; var2 S; x = S;", "expected a position, found a set"),
        ("var1 x; x;", "expected a formula"),
        ("pred p = p; p;", "`p` is not declared"),
        ("pred p(var1 a) = true; p(1, 2);", "takes 1 arguments"),
        ("var1 x; x = root;", "only in WS2S"),
        ("ws2s; var1 x; x = x + 1;", "only in WS1S"),
        ("ws2s; universe u, v; root = root;", "several universes"),
        ("var1 x; x = 99999999999;", "limits"),
        ("1 / 0 = 0;", "division by zero"),
        ('include "formula.mona";', "includes itself"),
        ("true; ws2s;", "must be the first"),
        ("(" * 500 + "true" + ")" * 500 + ";", "nesting"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_is_rejected_with_its_cause(tmp_path, text, cause):
    (tmp_path / "formula.mona").write_text(text)
    result = check(tmp_path / "formula.mona", Options(timeout=600))
    assert result.verdict == "rejected"
    assert cause in result.findings[0].message and result.findings[0].position.line


def random_formula(generator, depth, places, sets, relations):
    """A sentence about the set `U`, as text and as a Python expression."""
    if depth == 0:
        p, q, s = generator.choice(places), generator.choice(places), generator.choice(sets)
        text, code = generator.choice([("{p} in {s}", "{p} in {s}"), ("{p} = {q}", "{p} == {q}"), *relations])
        return text.format(p=p, q=q, s=s), code.format(p=p, q=q, s=s)
    choice, name = generator.randrange(6), f"v{depth}"
    inner = [*places, name] if choice < 2 else places, [*sets, name] if choice == 2 else sets
    text, code = random_formula(generator, depth - 1, *inner, relations)
    if choice < 3:
        return [
            (f"(ex1 {name}: {name} in U & {text})", f"any({code} for {name} in U)"),
            (f"(all1 {name}: {name} in U => {text})", f"all({code} for {name} in U)"),
            (f"(all2 {name}: {name} sub U => {text})", f"all({code} for {name} in subsets)"),
        ][choice]
    other, other_code = random_formula(generator, depth - 1, places, sets, relations)
    operator, python = [("& ~", "and not"), ("|", "or"), ("<=>", "==")][choice - 3]
    return f"(({text}) {operator} ({other}))", f"(({code}) {python} ({other_code}))"


LOGICS = {
    "ws1s": ([0, 1, 3], str, [("{p} < {q}", "{p} < {q}"), ("{p} - 1 = {q}", "max({p} - 1, 0) == {q}")]),
    "ws2s": (
        ["0", "01", "1"],
        "root.{}".format,
        [("{p} <= {q}", "{q}.startswith({p})"), ("{p}.1 in {s}", "{p} + '1' in {s}")],
    ),
}


@pytest.mark.parametrize("logic", LOGICS)
def test_bounded_sentences_agree_with_evaluation(run, logic):
    positions, spell, relations = LOGICS[logic]
    subsets = [set(chosen) for size in range(4) for chosen in itertools.combinations(positions, size)]
    generator = random.Random(2)
    for _ in range(60):
        text, code = random_formula(generator, 4, ["x"], ["U"], relations)
        holds = eval(f"all({code} for x in U)", {"U": positions, "subsets": subsets})
        members = ", ".join(map(spell, positions))
        result = run(f"{logic}; var2 U; var1 x; U = {{{members}}} & x in U => {text};")
        assert result.verdict == ("proved" if holds else "refuted"), text


def test_mutated_formulas_are_decided_or_rejected(run):
    generator = random.Random(3)
    texts = [re.sub("#.*", "", path.read_text()) for path in EXAMPLES]
    vocabulary = re.findall(r"\w+|\S", " ".join(texts) + " % [ ] { } where let1 universe max empty allpos")
    rejected = 0
    for _ in range(400):
        pieces = re.findall(r"\w+|[<=>]+|\S", generator.choice(texts))
        pieces[generator.randrange(len(pieces))] = generator.choice(vocabulary)
        try:
            run(" ".join(pieces), 10**4)
        except (Rejected, GaveUp):
            rejected += 1
    assert 0 < rejected < 400
