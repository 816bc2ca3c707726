"""Mutants of balanced trees, counted references, second chains and merge sorts, beside native runs.

    python tests/soundness/shape_harness.py FIRST LAST

A mutant gets the precision that proves its original, with no search beside it to hide a wrong proof. If that
proves it too, it must pass many random runs under AddressSanitizer.
"""

import gc
import random
import re
import runpy
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from heapwright.analysis.refinement import Refinement
from heapwright.analysis.stops import ManyCutpoints
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.sl.prover import Prover
from heapwright.engines.sl.strategy import Strategy
from heapwright.frontends.c.reader import read
from heapwright.options import RARE_COLLECTIONS, Options
from heapwright.result import GaveUp, Rejected

NATIVE = runpy.run_path(str(Path(__file__).with_name("harness.py")))
ORIGINALS = sorted((Path(__file__).parents[1] / "engines" / "sl" / "shapes").glob("*.c"))
HEAD = """void *malloc(__SIZE_TYPE__), *calloc(__SIZE_TYPE__, __SIZE_TYPE__), free(void *), abort(void);
typedef __SIZE_TYPE__ size_t; typedef __UINTPTR_TYPE__ uintptr_t;
int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
#define NULL ((void *)0)
static void *sure(void *block) { if (!block) abort(); return block; }
"""
DRIVER = NATIVE["DRIVER"].replace("++asked > 60", "++asked > 400").replace("2 + run % 5", "2 + run % 40")
SWAPS = [
    ("left", "right"),
    ("RED", "BLACK"),
    ("0", "1"),
    ("1", "2"),
    ("==", "!="),
    ("<", "<="),
    (">", ">="),
    ("&&", "||"),
    ("+", "-"),
    ("!", ""),
    ("next", "earlier"),
    ("child", "sibling"),
]
TOKEN = re.compile(r"\w+|->|[=!<>]=|&&|\|\||\+\+|--|\S")
STATEMENT = re.compile(r"(?<=[;{)] )[\w*][^;{}]*;")
ENOUGH = 2_000_000


def text_of(path):
    text = re.sub(r"^(#include|/\*).*\n", "", path.read_text(), flags=re.MULTILINE)
    return "#define EITHER(right, wrong) right\n" + text


def mutated(text, rng):
    """Leaves out a statement, swaps two, or changes an operator, a constant, a member or a variable."""
    start, choice = text.index("};\n"), rng.random()
    if choice < 0.3:
        statements = list(STATEMENT.finditer(text, start))
        one, other = statements[(place := rng.randrange(len(statements) - 1)) : place + 2]
        if choice < 0.15:
            return f"{text[: one.start()]};{text[one.end() :]}"
        return (
            f"{text[: one.start()]}{other[0]}{text[one.end() : other.start()]}{one[0]}{text[other.end() :]}"
        )
    tokens = list(TOKEN.finditer(text, start))
    while True:
        place = rng.randrange(1, len(tokens) - 1)
        token = tokens[place]
        others = [pair[pair[0] == token[0]] for pair in SWAPS if token[0] in pair]
        if tokens[place + 1][0] == "->":
            near = range(max(place - 25, 0), min(place + 25, len(tokens) - 1))
            others += [tokens[n][0] for n in near if tokens[n + 1][0] == "->" and tokens[n][0] != token[0]]
        if others:
            return text[: token.start()] + rng.choice(others) + text[token.end() :]


def attempts_on(path, **settings):
    options = Options(engine="sl", **settings)
    program = read(str(path), options)
    return Prover(Task(program, program.functions["main"], options)).refinement


def steps_of_proof(ladder, precision, steps):
    """None if the precision proves nothing."""
    budget = Budget(600, steps)
    alone = Strategy(ladder.strategy.task, precision.survey)
    alone.attempt = ladder.strategy.attempt
    try:
        Refinement(alone, [precision]).run(budget)
    except ManyCutpoints:
        if not precision.lends_fields:
            precision.lends_fields = True
            return steps_of_proof(ladder, precision, steps)
    except GaveUp:
        pass
    else:
        return steps - budget.steps
    return None


def kind_of(precision):
    measure, overlay = precision.measure, precision.overlay
    guess = (measure and (measure.kind, measure.key, measure.value), overlay and overlay.keys)
    return (
        *guess,
        precision.trie and precision.trie.depth,
        bool(precision.counters),
        precision.has_segments,
        precision.keeps_data,
        bool(precision.counted),
    )


def learn_back_links(ladder):
    """As in a whole run, the first precision shows which links lead back."""
    steps_of_proof(ladder, ladder.precisions[0], 10_000)


@cache
def proving_kind(path):
    """That of the precision which proves an original, and its steps."""
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "original.c")).write_text(HEAD + text_of(path))
        ladder = attempts_on(source)
    precision = ladder.run(Budget(600, 100 * ENOUGH)) and ladder.proof.analysis.whole
    return kind_of(precision), steps_of_proof(ladder, precision, ENOUGH)


def mutant_of(path, rng, source):
    while True:
        text = text_of(path)
        for _ in range(rng.choice([1, 1, 2, 2, 3])):
            text = mutated(text, rng)
        source.write_text(HEAD + text)
        with suppress(Rejected, GaveUp, KeyError):
            return text, attempts_on(source)


def judge(seed, folder):
    """What became of the mutant, and its text."""
    rng = random.Random(seed)
    path = ORIGINALS[seed % len(ORIGINALS)]
    (kind, steps), (text, ladder) = proving_kind(path), mutant_of(path, rng, Path(folder, "mutant.c"))
    learn_back_links(ladder)
    precisions = [each for each in ladder.precisions if kind_of(each) == kind][:1]
    if not any(steps_of_proof(ladder, each, steps * 3 // 2) for each in precisions):
        return "not proved", text
    native = f"{HEAD}#define main subject\n{text}\n#undef main\nvoid exit(int);\n{DRIVER}"
    report = NATIVE["run_natively"](native + "int main(void) { run(subject, NULL); }", Path(folder))
    return ("WRONG" if re.search(r"Sanitizer: (?!stack-overflow)", report) else "proved"), text


def main(first, last):
    gc.set_threshold(*RARE_COLLECTIONS)
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, last):
            outcome, text = judge(seed, folder)
            tally[outcome] += 1
            if outcome == "WRONG":
                print(f"seed {seed}: a proof of a program that fails natively\n{text}", flush=True)
    print(", ".join(f"{number} {what}" for what, number in sorted(tally.items())))
    return int(bool(tally["WRONG"]))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
