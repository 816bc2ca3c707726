"""Garbles Viper, Chalice, Scala or ACSL files, and takes each mutant through to its verdict.

    python bench/deductive_fuzz.py examples/scala/*.scala --mutants 1000 --keep crashes/

It lists each kind of exception that escapes, and each mutant that outlasts its time limit.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path

from heapwright import Options
from heapwright.budget import Budget
from heapwright.result import GaveUp, Rejected
from heapwright.syntax.source import read_text

_LANGUAGES = {".vpr": "viper", ".chalice": "chalice", ".scala": "scala", ".c": "c"}
_TOKEN = re.compile(r"[\\$]?\w+|[-+*<>=!&|:.]+|\S")
#: A token, with the brackets and selections that follow it; or something in brackets.
_PHRASE = re.compile(r"[\\\w]*(?:\((?:[^()\n]|\([^()\n]*\))*\)|\[[^][\n]*\]|\.\w+)+|\\?\w+")
_ANNOTATION = re.compile(r"(?<=/\*@).*?(?=\*/)", re.S)
_ODD = ["", "0", "-1", "9" * 30, "null", "()", "é", "\0", '"', "/*", "result", "this"]


def garble(text: str, suffix: str, rng: random.Random) -> str:
    """Puts a token, a phrase or a line in the place of another, or beside it. In C, only in annotations."""
    stretches = [m.span() for m in _ANNOTATION.finditer(text)] if suffix == ".c" else [(0, len(text))]
    pattern = rng.choice([_TOKEN, _PHRASE, _PHRASE, re.compile(r".+\n")])
    found = [match for stretch in stretches for match in pattern.finditer(text, *stretch)]
    if not found:
        return text
    place = rng.choice(found)
    alike = [match for match in found if match[0][0].isalnum() == place[0][0].isalnum()]
    new = rng.choice(_ODD) if rng.random() < 0.15 else rng.choice(alike)[0]
    return text[: place.start()] + new + text[place.start() if rng.random() < 0.1 else place.end() :]


def outcome(path: Path, engine: str, seconds: float) -> str:
    """A verdict, or in capitals what went wrong."""
    pipeline = import_module(f"heapwright.pipelines.{_LANGUAGES[path.suffix]}")
    start = time.process_time()
    try:
        verdict: str = pipeline.check(str(path), Options(engine=engine, jobs=1), Budget(seconds)).verdict
    except Rejected as rejection:
        verdict = "rejected" if rejection.findings[0].position.line else "UNLOCATED"
    except GaveUp:
        verdict = "unknown"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"CRASH {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return "HANG" if time.process_time() - start > seconds + 2 else verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--mutants", type=int, default=1000, help="in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=0.5, help="seconds for each mutant")
    parser.add_argument("--keep", type=Path, help="a folder for the mutants that go wrong")
    options = parser.parse_args()
    sys.setrecursionlimit(20_000)  # As in the workers of the command line.
    rng, tally = random.Random(options.seed), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(options.mutants):
            source = rng.choice(options.files)
            text = garble(re.sub(r"//(?!@).*", "", read_text(str(source))), source.suffix, rng)
            path = Path(scratch, source.name)
            path.write_text(text, encoding="utf-8")
            engine = "vcgen" if source.suffix == ".c" or number % 2 else "symex"
            found = outcome(path, engine, options.timeout)
            tally[found] += 1
            if found[0].isupper() and tally[found] <= 3:
                print(f"{number}-{source.name}, {engine}: {found}", flush=True)
                if options.keep:
                    options.keep.mkdir(parents=True, exist_ok=True)
                    (options.keep / f"{number}-{source.name}").write_text(text, encoding="utf-8")
    print(f"{options.mutants} mutants:", ", ".join(f"{n} {found}" for found, n in tally.most_common()))
    return int(any(found[0].isupper() for found in tally))


if __name__ == "__main__":
    sys.exit(main())
