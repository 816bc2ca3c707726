"""Mutates Viper programs and reports each member that one engine proves and the other finds an error in.

    python bench/viper_differential.py examples/viper/*.vpr --mutants 20 --keep disagreements/

Either engine may be the incomplete one, so a disagreement calls for a look; the mutant is kept for that.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from heapwright import Options
from heapwright.budget import Budget
from heapwright.driver.pipelines.viper import verify
from heapwright.frontends.viper import parse
from heapwright.result import Rejected
from heapwright.syntax.source import read_text

ENGINES = ("symex", "vcgen")
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_STEP = re.compile(
    r"^[ \t]*(?:(?:requires|ensures|invariant|inhale|exhale|assume|fold|unfold|apply)\b|[\w.]+ *:=).*\n", re.M
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r" == ", " != "),
        (r" != ", " == "),
        (r" <= ", " < "),
        (r" < ", " <= "),
        (r" > ", " >= "),
        (r" \+ ", " - "),
        (r" && ", " || "),
        (r" ==> ", " && "),
        (r"\b0\b", "1"),
        (r"\b1\b", "2"),
        (r"\btrue\b", "false"),
        (r"\b(write|wildcard)\b", "1/2"),
        (r"\b1/2\b", "write"),
        (r"\b1/2\b", "wildcard"),
        (r"acc\(([\w.]+)\)", r"acc(\1, 1/2)"),
        (r"\bold\(", "("),
        (r"\bexhale\b", "assert"),
        (r"\bassert\b", "exhale"),
        (r"\bassert (.*)", r"assert \1; assert false"),
    ]
]


def mutate(text: str, rng: random.Random) -> str:
    """Drops or repeats a clause or statement, or rewrites one operator, constant or amount."""
    rules = [*_REWRITES, *[(_STEP, "\n"), (_STEP, r"\g<0>\g<0>")] * 3]
    places = [(list(pattern.finditer(text)), replacement) for pattern, replacement in rules]
    matches, replacement = rng.choice([place for place in places if place[0]] or [([], "")])
    if not matches:
        return text
    match = rng.choice(matches)
    return text[: match.start()] + match.expand(replacement) + text[match.end() :]


def compare(path: Path, count: int, seed: int, seconds: float) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """For each member of each well-typed mutant: the mutant, the member, and its verdict by each engine."""
    rng, original = random.Random(f"{seed} {path.name}"), _COMMENT.sub("", read_text(str(path)))
    for text in dict.fromkeys(mutate(original, rng) for _ in range(count)):
        try:
            program = parse(text, str(path))
        except Rejected:
            continue
        results = [verify(program, Options(engine=engine, jobs=1), Budget(seconds)) for engine in ENGINES]
        for parts in zip(*(result.functions for result in results), strict=True):
            yield text, parts[0].name, tuple(part.verdict for part in parts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--mutants", type=int, default=10, help="of each file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=5, help="seconds for each engine on each mutant")
    parser.add_argument("--keep", type=Path, help="a folder for the mutants on which the engines disagree")
    options = parser.parse_args()
    tally: Counter[str] = Counter()
    for path in options.files:
        reported = set()
        for text, member, verdicts in compare(path, options.mutants, options.seed, options.timeout):
            outcome = (
                "unknown" if "unknown" in verdicts else verdicts[0] if len(set(verdicts)) == 1 else "disagree"
            )
            tally[outcome] += 1
            if outcome == "disagree" and member not in reported:
                reported.add(member)
                name = f"{tally[outcome]}-{path.name}"
                print(name, member, *map(" ".join, zip(ENGINES, verdicts, strict=True)), sep="  ", flush=True)
                if options.keep:
                    options.keep.mkdir(parents=True, exist_ok=True)
                    (options.keep / name).write_text(text, encoding="utf-8")
    print("members:", ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))
    return int(tally["disagree"] > 0)


if __name__ == "__main__":
    sys.exit(main())
