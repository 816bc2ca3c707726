"""No clause of a mutant is both proved by the engine and refuted by a real run."""

import random
import re
from pathlib import Path

import pytest

import heapwright
from heapwright.budget import Budget
from heapwright.options import Options
from heapwright.result import GaveUp, Rejected

SWAPS = [
    ("next", "prev", "other"),
    ("left", "right", "up"),
    (
        "item",
        "from",
        "to",
        "after",
        "before",
        "last",
        "first",
        "kept",
        "NULL",
        "top",
        "behind",
        "ahead",
        "at",
    ),
    ("==", "!="),
    ("<", ">", "<=", ">="),
    ("0", "1"),
    ("&&", "||"),
]
FUNCTION = re.compile(r"\*/\n[^\n(]*?(\w+)\([^\n]*\{\n(.*?)\n\}\n", re.DOTALL)


def mutant(text, choose):
    function = choose.choice(list(FUNCTION.finditer(text)))
    lines = function[2].split("\n")
    index = choose.randrange(len(lines))
    how = choose.random()
    if how < 0.15:
        lines[index] = ";" if lines[index].endswith(";") else lines[index]
    elif how < 0.3:
        lines.insert(choose.randrange(len(lines)), lines[index] if lines[index].endswith(";") else "")
    else:
        tokens = re.findall(r"\w+|->|[=!<>]=|&&|\|\||.", lines[index])
        places = [(n, group) for n, token in enumerate(tokens) for group in SWAPS if token in group]
        for place, group in choose.sample(places, min(1, len(places))):
            tokens[place] = choose.choice(
                [word for word in group if word in function[2] or not word.isalpha()]
            )
        lines[index] = "".join(tokens)
    return function[1], text[: function.start(2)] + "\n".join(lines) + text[function.end(2) :]


def contradictions(path, function, prover_of):
    """None if the engine proves nothing."""
    try:
        result = prover_of(path, function).run(Budget(600, 40_000))
    except (GaveUp, Rejected):
        return None
    proved = {"safety", *(part.name for part in result.functions if part.verdict == "proved")}
    searched = heapwright.check(str(path), Options(engine="bounded", function=function, timeout=0.25))
    clauses = [clause for part in searched.functions for clause in part.clauses]
    return {clause.name for clause in clauses if clause.verdict == "refuted"} & proved


@pytest.mark.parametrize("name", ["lists.c", "doubly.c", "shapes.c"])
def test_mutants(name, programs, prover_of, tmp_path):
    choose, text, outcomes = random.Random(name), (programs / name).read_text(), []
    for _ in range(12):
        function, changed = mutant(text, choose)
        path = Path(tmp_path, name)
        path.write_text(changed)
        outcomes.append(contradictions(path, function, prover_of))
        assert not outcomes[-1], changed
    assert None in outcomes and set() in outcomes
