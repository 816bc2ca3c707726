"""Mutates C programs and their ACSL annotations, and runs each mutant that vcgen proves.

    python bench/acsl_differential --mutants 3000

A run that meets the `requires` and then breaks a clause or trips a sanitizer shows a wrong `proved`.
The programs are the paragraphs of `seeds.c` that two blank lines separate.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from acsl_terms import Undecided
from native_runs import PRELUDE, Oracle

from heapwright import Options
from heapwright.budget import Budget
from heapwright.pipelines.c import check
from heapwright.result import GaveUp, Rejected

SEEDS = (Path(__file__).parent / "seeds.c").read_text(encoding="utf-8").split("\n\n\n")[1:]
_SWAPS = ["< <= > >= == !=", "+ -", "* / %", "&& ||", "& | ^", "<< >>", "+= -=", "==> && <==>"]
_REWRITES = [
    *[(f" {re.escape(a)} ", f" {b} ") for ops in map(str.split, _SWAPS) for a in ops for b in ops if a != b],
    *[(r"\b\d+\b", number) for number in ("0", "1", "2", r"(\g<0> + 1)", r"(\g<0> - 1)") * 2],
    *[(r"(?<=[-+<=>] )[a-z]\b(?![\[-])|(?<=\[)[a-z]\b", rf"(\g<0> {op} 1)") for op in "+-" * 3],
    *[
        (r"\b(int|unsigned|long|short|byte|size_t)(?= [a-z]\w*\b[^(]|\))", t)
        for t in ("int", "unsigned", "long", "byte")
    ],
    (r"\\old\(", "("),
    (r"\+\+", "--"),
    (r"\bbreak\b", "continue"),
    (r"(?<=assigns )[^;]*", r"\\nothing"),
    (r"\bif \(", "if (!"),
    *[(r"(?m)^ +(requires|loop \w+|assigns|assumes) [^;\n]*(integer \w+;[^;\n]*)*;\n", "")] * 6,
    *[(r"(?m)^ +[*\w][^\n(]*[=+-][^\n]*;\n", line) for line in ("", r"\g<0>\g<0>") * 2],
]


def mutate(text: str, rng: random.Random) -> str:
    """Changes one operator, constant, variable or type, or drops or repeats a line."""
    names = sorted(set(re.findall(r"\b[a-z]\b", text)))
    renamings = [(rf"(?<![\\\w]){rng.choice(names)}\b", rng.choice(names)) for _ in range(4)]
    places = [(list(re.finditer(pattern, text)), new) for pattern, new in _REWRITES + renamings]
    matches, replacement = rng.choice([place for place in places if place[0]])
    match = rng.choice(matches)
    return text[: match.start()] + match.expand(replacement) + text[match.end() :]


def judge(text: str, folder: Path, seconds: float) -> tuple[str, str]:
    """The verdict, or for `proved` what the runs showed: `confirmed`, `untested`, or `WRONG` and why."""
    path = folder / "mutant.c"
    path.write_text(PRELUDE + text, encoding="utf-8")
    try:
        result = check(str(path), Options(engine="vcgen"), Budget(seconds))
    except (Rejected, GaveUp) as stop:
        return "rejected" if isinstance(stop, Rejected) else "unknown", ""
    if result.verdict != "proved":
        return result.verdict, ""
    try:
        oracle = Oracle(PRELUDE + text, random.Random(text))
    except Undecided:
        return "untested", ""
    fault = oracle.fault(folder, must_end=not any("termination" in claim for claim in result.assumptions))
    return "WRONG" if fault else "confirmed" if oracle.cases else "untested", fault


def mutants(seed: int, seeds: list[str]) -> Iterator[str]:
    """All differ. Some have two changes, since a second one may make a broken program right again."""
    rng, seen = random.Random(seed), set(seeds)
    while True:
        text = mutate(rng.choice(seeds), rng)
        text = mutate(text, rng) if rng.random() < 0.25 else text
        if text not in seen:
            seen.add(text)
            yield text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--mutants", type=int, default=200, help="how many well-formed ones to judge")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=0.5, help="seconds for each mutant")
    options = parser.parse_args()
    sys.setrecursionlimit(20_000)  # As in the workers of the command line.
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for text in mutants(options.seed, SEEDS):
            outcome, fault = judge(text, Path(folder), options.timeout)
            tally[outcome] += outcome != "rejected"
            if fault:
                print(f"WRONG: {fault}\n{text}\n", flush=True)
            if tally.total() == options.mutants:
                break
    print(f"{tally.total()} mutants:", ", ".join(f"{n} {outcome}" for outcome, n in (+tally).most_common()))
    return int(tally["WRONG"] > 0)


if __name__ == "__main__":
    sys.exit(main())
