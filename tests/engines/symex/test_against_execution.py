"""Random methods over aliased references, run concretely in every case and compared with the verdict."""

import random
from fractions import Fraction
from itertools import product

import pytest

from heapwright import Options, check

REFERENCES = ("a", "b", "c")
AMOUNTS = (Fraction(1, 4), Fraction(1, 2), Fraction(1, 2), Fraction(1))


class Stop(Exception):
    """The run ends, with whether it failed."""


def statement(rng, depth=0):
    kind = rng.choice(
        ["inhale"] * 3 + ["exhale", "exhale", "write", "value", "amount"] + ["if"] * (depth < 2)
    )
    if kind == "if":
        return kind, rng.sample(REFERENCES, 2), statement(rng, depth + 1), statement(rng, depth + 1)
    return kind, rng.sample(REFERENCES, rng.choice((1, 1, 2))), rng.choice(AMOUNTS), rng.randrange(2)


def text(node):
    kind, names, amount, value = node
    if kind == "if":
        return f"if ({' == '.join(names)}) {{ {text(amount)} }} else {{ {text(value)} }}"
    share = f"{amount.numerator}/{amount.denominator}"
    if kind in ("inhale", "exhale") and len(names) > 1:
        return f"{kind} forall r: Ref :: r in Set({', '.join(names)}) ==> acc(r.f, {share})"
    return {
        "inhale": f"inhale acc({names[0]}.f, {share})",
        "exhale": f"exhale acc({names[0]}.f, {share})",
        "write": f"{names[0]}.f := {value}",
        "value": f"assert {names[0]}.f == {value}",
        "amount": f"assert perm({names[0]}.f) >= {share}",
    }[kind]


def execute(node, objects, amounts, values):
    kind, names, amount, value = node
    first = objects[names[0]]
    if kind == "if":
        execute(amount if first == objects[names[1]] else value, objects, amounts, values)
    elif kind in ("inhale", "exhale"):
        for target in {objects[name] for name in names}:
            amounts[target] += amount if kind == "inhale" else -amount
            if not 0 <= amounts[target] <= 1:
                raise Stop(kind == "exhale")
            if amounts[target] == 0:
                values[target] = None
    elif kind == "write" and amounts[first] == 1:
        values[first] = value
    elif not {"write": False, "value": values[first] == value, "amount": amounts[first] >= amount}[kind]:
        raise Stop(True)


def fails(body):
    for places in product(range(3), repeat=3):
        amounts, values = [Fraction(0)] * 3, [None] * 3
        try:
            for node in body:
                execute(node, dict(zip(REFERENCES, places, strict=True)), amounts, values)
        except Stop as stop:
            if stop.args[0]:
                return True
    return False


def body_that_may_fail_at_its_end(rng):
    body = []
    while len(body) < 10:
        node = statement(rng)
        if not fails([*body, node]):
            body.append(node)
    return [*body, statement(rng)]


@pytest.mark.parametrize("engine", ["symex", "vcgen"])
@pytest.mark.parametrize("seed", range(2))
def test_verdicts_agree_with_execution(seed, engine, tmp_path):
    rng = random.Random(seed)
    bodies = [body_that_may_fail_at_its_end(rng) for _ in range(40)]
    methods = [
        f"method m{i}(a: Ref, b: Ref, c: Ref) {{ {'; '.join(map(text, b))} }}" for i, b in enumerate(bodies)
    ]
    path = tmp_path / "random.vpr"
    path.write_text("\n".join(["field f: Int", *methods]))
    parts = check(path, Options(engine=engine, timeout=300, jobs=1)).functions
    for part, body, method in zip(parts, bodies, methods, strict=True):
        assert part.verdict == ("failed" if fails(body) else "proved"), method
