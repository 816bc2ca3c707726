"""The axioms against Python's collections: they must give each value, and never a contradiction."""

import random
from collections import Counter

import pytest

from heapwright import Options, check


def literal(kind, items):
    return f"{kind}[Int]({', '.join(map(str, items))})"


def sequence(rng, depth):
    if depth == 0:
        items = rng.choices(range(4), k=rng.randrange(6))
        return (literal("Seq", items), items) if rng.random() < 0.8 else ("[1..3)", [1, 2])
    (text, items), n = sequence(rng, depth - 1), rng.randrange(-1, 5)
    other_text, other = sequence(rng, 0)
    choices = [
        (f"({text} ++ {other_text})", items + other),
        (f"{text}[..{n}]", items[: max(n, 0)]),
        (f"{text}[{n}..]", items[max(n, 0) :]),
    ]
    if 0 <= n < len(items):
        choices.append((f"{text}[{n} := 3]", [*items[:n], 3, *items[n + 1 :]]))
    return rng.choice(choices)


def bag(kind, rng, depth):
    make = set if kind == "Set" else Counter
    if depth == 0:
        items = rng.choices(range(4), k=rng.randrange(4))
        return literal(kind, items), make(items)
    (left_text, left), (right_text, right) = bag(kind, rng, depth - 1), bag(kind, rng, 0)
    results = {"union": left | right if kind == "Set" else left + right}
    results |= {"intersection": left & right, "setminus": left - right}
    op = rng.choice(sorted(results))
    return f"({left_text} {op} {right_text})", results[op]


def mapping(rng):
    entries = [(rng.randrange(4), rng.randrange(4)) for _ in range(rng.randrange(4))]
    text, items = "Map[Int, Int]()" + "".join(f"[{key} := {value}]" for key, value in entries), dict(entries)
    facts = [f"{text}[{key}] == {value} && {value} in range({text})" for key, value in items.items()]
    whole = f"Map[Int, Int]({', '.join(f'{key} := {value}' for key, value in sorted(items.items()))})"
    return [
        *facts,
        f"|{text}| == {len(items)}",
        f"domain({text}) == {literal('Set', items)}",
        f"{text} == {whole}",
    ]


def true_facts(kind, rng):
    if kind == "Map":
        return mapping(rng)
    text, value = sequence(rng, 2) if kind == "Seq" else bag(kind, rng, 2)
    items = list(value.elements() if kind == "Multiset" else value)
    count = items.count(2) if kind == "Multiset" else str(2 in items).lower()
    return [f"{text} == {literal(kind, items)}", f"|{text}| == {len(items)}", f"(2 in {text}) == {count}"]


@pytest.mark.parametrize("kind", ["Seq", "Set", "Multiset", "Map"])
def test_axioms_are_true_and_decide_concrete_values(kind, tmp_path):
    rng = random.Random(1)
    bodies = ["; ".join(f"assert {fact}" for fact in true_facts(kind, rng)) for _ in range(25)]
    path = tmp_path / "values.vpr"
    path.write_text("\n".join(f"method m{i}() {{ {body}; refute false }}" for i, body in enumerate(bodies)))
    result = check(path, Options(timeout=300, jobs=1))
    assert [finding.message for finding in result.findings] == []
    assert result.verdict == "proved"
