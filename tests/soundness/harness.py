"""Compares each engine, alone, with native runs under AddressSanitizer on random heap programs.

    python tests/soundness/harness.py FIRST_SEED COUNT [ENGINE ...]

A proof is wrong if a native run fails, or if the search replays a fault. A refutation is checked
by its reproducer. A seed that repeats the program of a smaller one is skipped.
"""

import gc
import os
import re
import runpy
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.bounded.search import Search
from heapwright.frontends.c.reader import read
from heapwright.options import RARE_COLLECTIONS, Options
from heapwright.reproducers.c import reproducer
from heapwright.result import GaveUp, Rejected
from heapwright.semantics.counterexample import Confirmer
from heapwright.verify.portfolio import prover_for

program = runpy.run_path(str(Path(__file__).with_name("programs.py")))["program"]
#: A step of `tvl` or `graph` takes longer, and their proofs need fewer.
STEPS = {"sl": 40_000, "forest": 60_000, "tvl": 6_000, "hrg": 25_000, "graph": 12_000, "words": 30_000}
SEARCH_STEPS = 4_000
ENGINES = tuple(STEPS)

#: Runs the program on many random inputs in one process, and cuts short a run that goes on for long.
DRIVER = """
#undef main
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>
static unsigned seed, bias, asked;
int __VERIFIER_nondet_int(void) {
    seed = seed * 1103515245 + 12345;
    return ++asked > 60 || (seed >> 16) % bias == 0 ? 0 : (seed >> 20) % 9 + 1;
}
static void endless(int signal) { _exit(0); }
const char *__lsan_default_options(void) { return "use_stacks=0:use_registers=0"; }
int main(void) {
    signal(SIGVTALRM, endless);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 200000}}, NULL);
    for (int run = 0; run < 300; run++) { seed = run * 7919; bias = 2 + run % 5; asked = 0; subject(); }
}
"""


def fails_natively(text, folder, pattern=r"Sanitizer: (?!stack-overflow)|Assertion"):
    (folder / "native.c").write_text(text)
    subprocess.run(["cc", "-w", "-pipe", "-fsanitize=address", "native.c"], cwd=folder, check=True)
    run = subprocess.run(
        ["timeout", "30", "./a.out"],
        env={**os.environ, "ASAN_OPTIONS": "symbolize=0"},
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
    )
    return bool(re.search(pattern, run.stderr))


def proves(engine, parsed):
    prover = prover_for(engine, Task(parsed, parsed.functions["main"], Options(engine=engine)))
    try:
        return prover.run(Budget(60, STEPS[engine])).verdict == "proved"
    except GaveUp:
        return False


def examine(seed, engines, folder, tally):
    """What is wrong with the verdicts on one program."""
    path, options = folder / "subject.c", Options(malloc_never_fails=True)
    path.write_text(program(seed))
    try:
        parsed = read(str(path), options)
    except Rejected:
        tally["not C"] += 1
        return []
    search = Search(parsed, Budget(60), Confirmer(parsed, Budget(60)))
    search.widen(SEARCH_STEPS)
    search.probe(SEARCH_STEPS)
    provers = [engine for engine in engines if proves(engine, parsed)]
    tally.update(["programs", *(f"proved by {engine}" for engine in provers)])
    if search.found is not None:
        tally["refuted"] += 1
        # After a leak the run goes on, and may overflow the stack before the leak is reported.
        is_real = fails_natively(reproducer(parsed, search.found, options)[0], folder, "Sanitizer|Assertion")
        return [f"{engine} proves a faulty program" for engine in provers] + ["false alarm"] * (not is_real)
    provers += ["bounded"] * (search.is_exhausted and not search.doubt)
    if provers and fails_natively(f"#define main subject\n{path.read_text()}{DRIVER}", folder):
        return [f"{engine} proves a program that fails natively" for engine in provers]
    return []


def main(first, count, engines):
    sys.setrecursionlimit(20_000)
    gc.set_threshold(*RARE_COLLECTIONS)
    tally, seen = Counter(), set(map(program, range(first)))
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            if (text := program(seed)) in seen:
                continue
            seen.add(text)
            try:
                complaints = examine(seed, engines, Path(folder), tally)
            except Exception as error:
                complaints = [f"crash in {traceback.extract_tb(error.__traceback__)[-1].filename}: {error!r}"]
            for complaint in complaints:
                tally["WRONG"] += 1
                print(f"seed {seed}: {complaint}", flush=True)
    print(", ".join(f"{number} {what}" for what, number in tally.items()))
    return int(bool(tally["WRONG"]))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or ENGINES))
