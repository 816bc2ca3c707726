"""Mutates Viper programs and reports each member that one engine proves and the other finds an error in.

    python bench/viper_differential.py examples/viper/*.vpr --mutants 20 --keep disagreements/

Either engine may be the incomplete one, so a disagreement calls for a look; the mutant is kept for that.
A mutant counts if it is new and well-typed. Members on which the engines differ to begin with are left out.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from heapwright import Options
from heapwright.budget import Budget
from heapwright.forms.viper import Program
from heapwright.frontends.viper import parse
from heapwright.pipelines.viper import verify
from heapwright.result import GaveUp, Rejected
from heapwright.syntax.source import read_text

ENGINES = ("symex", "vcgen")
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_STEP = (
    r"(?m)^[ \t]*(?:(?:requires|ensures|invariant|inhale|exhale|assume|assert|fold|unfold|apply|package)\b"
    r"|[\w.]+ *:=)[^{\n]*\n"
)
_MEMBER = re.compile(r"\b(method|function|predicate|domain|define|adt) +([\w$']+)")
_NAME = re.compile(r"([\w$']+) *: *(Int|Ref|Bool|Perm)\b")
_REWRITES = [
    (" == ", " != "),
    (" != ", " == "),
    (" <= ", " < "),
    (" < ", " <= "),
    (" > ", " >= "),
    (" >= ", " > "),
    (r" \+ ", " - "),
    (" - ", " + "),
    (" && ", " || "),
    (r" \|\| ", " && "),
    (" ==> ", " && "),
    (r"\b0\b", "1"),
    (r"\b0\b", "(-1)"),
    (r"\b1\b", "2"),
    (r"\b[1-9]\d*\b", "0"),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"\bforall\b", "exists"),
    (r"\b(write|wildcard|none)\b", "1/2"),
    *[(r"\b\d+ ?/ ?\d+\b", amount) for amount in ("write", "wildcard", "none")],
    *[(r"acc\(([\w.]+|[\w.]*\([^()]*\)[\w.]*)\)", rf"acc(\1, {p})") for p in ("1/2", "wildcard", "none")],
    (r"acc\([\w.]+\)", "true"),
    (r"\bold(\[\w+\])?\(", "("),
    (r"\b[a-z]\w*(\.\w+)+(?! *:=)\b", r"old(\g<0>)"),
    (r"\b(exhale|inhale)\b", "assert"),
    (r"\b(assert|inhale)\b", "exhale"),
    (r"\b(assert|exhale)\b", "inhale"),
    (r"\bfold\b", "unfold"),
    (r"\bunfold\b", "fold"),
    (r"\b(if|while) *\(", r"\g<0>!"),
    (_STEP + _STEP[4:].join("()"), r"\1\g<0>"),
    *[(_STEP, "\n"), (_STEP, r"\g<0>\g<0>")] * 3,
    # An engine whose facts have become contradictory proves these.
    *[(_STEP, r"\g<0>assert false\n"), (r"(?m)^\}", "assert false }")] * 2,
]


class Mutant(NamedTuple):
    text: str
    verdicts: dict[str, tuple[str, ...]]  #: of each member that was compared, by each engine


def mutate(text: str, rng: random.Random) -> tuple[str, int]:
    """Drops or repeats a clause or statement, or rewrites one operator, variable or amount; says where."""
    names = _NAME.findall(text)
    swaps = []
    for name, type in rng.sample(names, min(4, len(names))):
        other = rng.choice([other for other, same in names if same == type])
        swaps.append((rf"(?<![\w$']){re.escape(name)}(?![\w$']| *:[^=])", other))
    for pattern, replacement in rng.sample([*_REWRITES, *swaps], len(_REWRITES) + len(swaps)):
        if matches := list(re.finditer(pattern, text)):
            match = rng.choice(matches)
            return text[: match.start()] + match.expand(replacement) + text[match.end() :], match.start()
    return text, 0


def verdicts(program: Program, member: str, seconds: float) -> dict[str, tuple[str, ...]]:
    try:
        results = [
            verify(program, Options(engine=e, jobs=1, function=member), Budget(seconds)) for e in ENGINES
        ]
    except GaveUp:
        return {}
    members = zip(*(result.functions for result in results), strict=True)
    return {parts[0].name: tuple(part.verdict for part in parts) for parts in members}


def compare(path: Path, count: int, seed: int, seconds: float) -> Iterator[Mutant]:
    """Up to `count` mutants. Of a mutant that changes a method, only that method is verified."""
    rng, original = random.Random(f"{seed} {path.name}"), _COMMENT.sub("", read_text(str(path)))
    try:
        before = verdicts(parse(original, str(path)), "", seconds)
    except Rejected:
        return
    agreed = {member for member, both in before.items() if both in (("proved",) * 2, ("failed",) * 2)}
    seen, made = {original}, 0
    for _ in range(4 * count if agreed else 0):
        text, place = mutate(original, rng)
        kind, member = [("", ""), *_MEMBER.findall(original, 0, place)][-1]
        if text in seen or (kind == "method" and member not in agreed):
            continue
        seen.add(text)
        try:
            found = verdicts(parse(text, str(path)), member if kind == "method" else "", seconds)
        except Rejected:
            continue
        yield Mutant(text, {member: both for member, both in found.items() if member in agreed})
        if (made := made + 1) == count:
            return


def disagreements(mutant: Mutant) -> list[str]:
    return [member for member, both in mutant.verdicts.items() if set(both) == {"proved", "failed"}]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--mutants", type=int, default=10, help="of each file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=5, help="seconds for each engine on each mutant")
    parser.add_argument("--keep", type=Path, help="a folder for the mutants on which the engines disagree")
    options = parser.parse_args()
    sys.setrecursionlimit(20_000)  # As in the workers of the command line.
    tally: Counter[str] = Counter()
    for path in options.files:
        for mutant in compare(path, options.mutants, options.seed, options.timeout):
            found = {verdict for both in mutant.verdicts.values() for verdict in both}
            members = disagreements(mutant)
            outcome = next((v for v in ("unknown", "failed", "proved") if v in found), "unknown")
            tally["disagree" if members else outcome] += 1
            if members:
                name = f"{tally['disagree']}-{path.name}"
                prover = ENGINES[mutant.verdicts[members[0]].index("proved")]
                print(f"{name}: only {prover} proves {members[0]}, in a mutant of {path}", flush=True)
                if options.keep:
                    options.keep.mkdir(parents=True, exist_ok=True)
                    (options.keep / name).write_text(mutant.text, encoding="utf-8")
    print(
        f"{tally.total()} mutants:", ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common())
    )
    return int(tally["disagree"] > 0)


if __name__ == "__main__":
    sys.exit(main())
