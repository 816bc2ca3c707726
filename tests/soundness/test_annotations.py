"""Annotations mean what they say, where they stand. Each function's name ends in its verdict.

`needs` stands for `unknown` with a `needs-precondition` finding.
"""

import re
from pathlib import Path

import pytest

from heapwright import Options, check

INPUTS = Path(__file__).parent / "annotations"
VERDICTS = {"ok": "proved", "bad": "refuted", "weak": "failed", "unknown": "unknown", "needs": "needs"}


def verdict_of(part, following, findings):
    lines = range(part.position.line - 2, following)
    needs = any(f.id == "needs-precondition" and f.position.line in lines for f in findings)
    return "needs" if needs and part.verdict == "unknown" else part.verdict


@pytest.mark.parametrize("path", sorted(INPUTS.glob("*.c")), ids=lambda path: path.stem)
def test_each_verdict(path):
    result = check(path, Options(timeout=900))
    parts = sorted(result.functions, key=lambda part: part.position.line)
    ends = [part.position.line - 2 for part in parts[1:]] + [10**6]
    found = {part.name: verdict_of(part, end, result.findings) for part, end in zip(parts, ends, strict=True)}
    named = re.findall(rf"\b(\w+_({'|'.join(VERDICTS)}))\(", path.read_text())
    assert found == {function: VERDICTS[ending] for function, ending in named}, result.reason


SHAPE_FAULTS = [
    ("lifetimes.c", "sentinel_returned_bad"),
    ("shape_aliases.c", "far_down_needs"),
]


@pytest.mark.parametrize("engine", ["sl", "forest", "tvl", "hrg", "words"])
@pytest.mark.parametrize(("name", "function"), SHAPE_FAULTS)
def test_no_engine_by_itself_proves_it(engine, name, function):
    result = check(INPUTS / name, Options(engine=engine, function=function, timeout=900))
    assert result.verdict in ("refuted", "unknown")
