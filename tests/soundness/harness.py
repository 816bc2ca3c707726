"""Compares the engines with native runs under AddressSanitizer, on random programs.

    python tests/soundness/harness.py [--buffers] FIRST_SEED COUNT [ENGINE ...]

The programs are those of `programs.py`, with linked structures, calls and globals. With `--buffers` they are
those of `buffers.py`, with strings, growing arrays and tables, and get no other engine unless it is named.

Each program gets the search, `sl` with every call inlined and with every function summarised, and the verdict
on each check. Of the other engines it gets one, in turn, or those that are named. A proof is wrong if a
native run fails or the search replays a fault. So is a proved check at which the search replays one, even
where the fault is the work of a function that the proof was not shown. A refutation must fail natively,
unless it needs the C library to do what its specification allows and glibc does not. Those are counted.
"""

import atexit
import gc
import os
import re
import resource
import runpy
import signal
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

from heapwright.analysis.refinement import Refinement
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.bounded.search import Search
from heapwright.engines.sl.audit import Audit
from heapwright.engines.sl.precision import for_arrays
from heapwright.engines.sl.strategy import Strategy, precisions_for_main
from heapwright.engines.sl.survey import Survey
from heapwright.frontends.c.reader import read
from heapwright.options import RARE_COLLECTIONS, Options
from heapwright.reproducers.c import reproducer
from heapwright.result import GaveUp, Rejected, Result
from heapwright.semantics.counterexample import Confirmer
from heapwright.verify.checks import with_functions
from heapwright.verify.provers import prover_for, recursion_assumptions, without_endless_recursion

#: A step of `tvl` or `graph` takes longer, and their proofs need fewer.
STEPS = {"sl": 30_000, "forest": 30_000, "tvl": 3_000, "hrg": 12_000, "graph": 6_000, "words": 15_000}
SEARCH_STEPS = 3_000
AUDIT_STEPS = 8_000
ENGINES = tuple(STEPS)
WHOLE = Options(malloc_never_fails=True, flags=("-DWHOLE",))
BATCH = 50
#: No analysis that keeps to its steps comes near this.
MOST_KILOBYTES = 3 << 19

#: Runs each program in a process of its own: on the inputs given, or on many random ones. A run that goes on
#: for long is cut short.
DRIVER = """
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
static unsigned seed, bias, asked;
static const int *given;
int __VERIFIER_nondet_int(void) {
    if (given) return ++asked <= given[0] ? given[asked] : 0;
    seed = seed * 1103515245 + 12345;
    return ++asked > 60 || (seed >> 16) % bias == 0 ? 0 : (seed >> 20) % 9 + 1;
}
static void endless(int signal) { _exit(0); }
const char *__lsan_default_options(void) { return "use_stacks=0:use_registers=0"; }
static void run(int (*subject)(void), const int *inputs) {
    if (fork()) { wait(NULL); fputs("\\nNEXT\\n", stderr); return; }
    signal(SIGVTALRM, endless);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 200000}}, NULL);
    given = inputs;
    for (int run = 0; run < (inputs ? 1 : 200); run++) {
        seed = run * 7919, bias = 2 + run % 5, asked = 0;
        subject();
    }
    exit(0);
}
"""


class Generator(NamedTuple):
    """Where programs come from, and the engines that take turns on them beside `sl`."""

    headers: str
    program: object
    others: tuple[str, ...]


def generator_in(file, others):
    names = runpy.run_path(str(Path(__file__).with_name(file)))
    return Generator(names["HEADERS"], names["program"], others)


LINKED, BUFFERS = generator_in("programs.py", ENGINES[1:]), generator_in("buffers.py", ())


class Runaway(BaseException):
    """It ends the whole run, since the memory does not come back."""


class Native(NamedTuple):
    """A program that is still to be run. With a counterexample it must fail, and else `provers` are wrong."""

    seed: int
    text: str
    provers: list[str]
    counterexample: object = None
    parsed: object = None


def run_natively(text, folder):
    (folder / "native.c").write_text(text)
    subprocess.run(["cc", "-w", "-pipe", "-DWHOLE", "-fsanitize=address", "native.c"], cwd=folder, check=True)
    environment = {**os.environ, "ASAN_OPTIONS": "symbolize=0:malloc_context_size=2"}
    command = ["timeout", "120", "./a.out"]
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, errors="replace").stderr


def native_complaints(batch, headers, folder, tally):
    calls = []
    for each in batch:
        inputs = None if each.counterexample is None else each.counterexample.witness.inputs
        given = "NULL" if inputs is None else f"(int[]){{{', '.join(map(str, [len(inputs), *inputs]))}}}"
        calls.append(f"run(main_{each.seed}, {given});")
    text = f"{headers}{''.join(each.text for each in batch)}{DRIVER}int main(void) {{ {' '.join(calls)} }}"
    reports = run_natively(text, folder).split("\nNEXT\n")[:-1] if batch else []
    for each, report in zip(batch, reports, strict=True):
        if each.counterexample is None and re.search(r"Sanitizer: (?!stack-overflow)|Assertion", report):
            yield from (
                (each.seed, f"{engine} proves a program that fails natively") for engine in each.provers
            )
        elif each.counterexample is not None and (each.seed % BATCH == 0 or not _has_failed(report)):
            # Only the reproducer also chooses what unwritten memory holds, and which addresses are reused.
            report = run_natively(reproducer(each.parsed, each.counterexample, WHOLE)[0], folder)
            if _has_failed(report):
                continue
            if each.counterexample.world.liberties:
                tally["refutations that need another C library"] += 1
            else:
                yield each.seed, "false alarm"


def _has_failed(report):
    """After a leak the run goes on, and may overflow the stack before the leak is reported."""
    return bool(re.search("Sanitizer|Assertion|runtime error", report))


def task_of(parsed, engine="sl"):
    return Task(parsed, parsed.functions["main"], Options(engine=engine))


def summarised(precisions, parsed):
    own = {name for name, function in parsed.functions.items() if not function.is_model}
    for precision in precisions:
        precision.summarised = own
    return precisions


def proves(engine, parsed):
    try:
        if engine == "summaries":
            task = without_endless_recursion(task_of(parsed))
            survey = Survey(task.program)
            precisions = (
                for_arrays(survey, set()) if survey.has_arrays() else precisions_for_main(task, survey)
            )
            summarised(precisions, task.program)
            return bool(Refinement(Strategy(task, survey), precisions).run(Budget(60, STEPS["sl"] // 2)))
        steps = STEPS[engine] * (2 if engine == "sl" and Survey(parsed).has_arrays() else 1)
        return prover_for(engine, task_of(parsed, engine)).run(Budget(60, steps)).verdict == "proved"
    except GaveUp:
        return False


def first_line_of_function(file, line):
    """A function is on one line, or else has an indented body and a closing brace under it."""
    before = Path(file).read_text().splitlines()[:line]
    return max(number for number, text in enumerate(before, 1) if not text.startswith(("    ", "}")))


def check_complaints(parsed, finding, with_summaries, tally):
    """The fault must be at an open check. A leak may be laid at a callee, which its callers then wait for."""
    audit = Audit(without_endless_recursion(task_of(parsed)))
    if with_summaries:
        summarised(audit.precisions, parsed)
    try:
        audit.run(Budget(60, 4 * AUDIT_STEPS), AUDIT_STEPS)
    except GaveUp:
        pass
    parts = with_functions(parsed, Result("", "unknown"), audit.doubts).functions
    tally["functions proved beside a fault"] += sum(part.verdict == "proved" for part in parts)
    start = first_line_of_function(parsed.file, finding.position.line)
    for part in parts:
        is_here = part.position.line == start
        is_open = any(check.position == finding.position for check in part.open)
        if is_here and (part.verdict == "proved" or (finding.id.startswith("invalid") and not is_open)):
            yield f"the {finding.id} in `{part.name}` is at a proved check"


def parse(generator, seed, folder):
    path = folder / "subject.c"
    for attempt in count():
        path.write_text(generator.headers + generator.program(seed, attempt))
        try:
            return attempt, read(str(path), WHOLE._replace(reproducer="out.c"))
        except Rejected:
            continue


def examine(generator, seed, engines, folder, tally):
    """What is wrong with the verdicts on one program, and the native run that is still due."""
    attempt, parsed = parse(generator, seed, folder)
    text = generator.program(seed, attempt, f"_{seed}")
    search = Search(parsed, Budget(60), Confirmer(parsed, Budget(60)))
    search.widen(SEARCH_STEPS)
    search.probe(SEARCH_STEPS)
    provers = [engine for engine in engines if proves(engine, parsed)]
    tally.update(["programs", *(f"proved by {engine}" for engine in provers)])
    if search.found is None:
        provers += ["bounded"] * (search.is_exhausted and not search.doubt)
        return [], Native(seed, text, provers) if provers else None
    tally["refuted"] += 1
    if search.found.finding.id == "stack-overflow" and recursion_assumptions(task_of(parsed)):
        # A proof is of the runs that end, and names the recursion. The portfolio lets the search overrule it.
        tally["endless recursions"] += 1
        return [], Native(seed, text, [], search.found, parsed)
    shown = read(parsed.file, WHOLE._replace(flags=())) if "WHOLE" in text else parsed
    complaints = [f"{engine} proves a faulty program" for engine in provers]
    if not search.found.finding.message.startswith("`kept"):  # Only the hidden body puts a block there.
        complaints += check_complaints(shown, search.found.finding, seed % 3 == 0, tally)
    return complaints, Native(seed, text, [], search.found, parsed)


def complaints_on(seeds, named, folder, tally, generator=LINKED):
    batch = []
    for seed in seeds:
        turn = [generator.others[seed % len(generator.others)]] if generator.others else []
        engines = named or ["sl", "summaries", *turn]
        (folder / str(seed)).mkdir()
        try:
            complaints, native = examine(generator, seed, engines, folder / str(seed), tally)
        except Runaway as error:
            sys.exit(f"seed {seed}: {error}")
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            complaints, native = [f"crash at {place.filename}:{place.lineno}: {error!r}"], None
        yield from ((seed, complaint) for complaint in complaints)
        batch += [native] if native else []
    yield from native_complaints(batch, generator.headers, folder, tally)


def stop_a_runaway(*_):
    """An analysis that escapes its budget would take all the memory of the machine."""
    if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > MOST_KILOBYTES:
        raise Runaway("the analysis outgrows its budget")


def main(generator, first, total, named):
    sys.setrecursionlimit(20_000)
    gc.set_threshold(*RARE_COLLECTIONS)
    signal.signal(signal.SIGPROF, stop_a_runaway)
    signal.setitimer(signal.ITIMER_PROF, 0.5, 0.5)
    atexit.register(signal.setitimer, signal.ITIMER_PROF, 0)
    tally = Counter()
    for start in range(first, first + total, BATCH):
        with tempfile.TemporaryDirectory() as folder:
            seeds = range(start, min(start + BATCH, first + total))
            for seed, complaint in complaints_on(seeds, named, Path(folder), tally, generator):
                tally["WRONG"] += 1
                print(f"seed {seed}: {complaint}", flush=True)
        gc.collect()  # A large analysis lies in cycles, and would count against a later seed.
    print(", ".join(f"{number} {what}" for what, number in sorted(tally.items())))
    return int(bool(tally["WRONG"]))


if __name__ == "__main__":
    has_buffers = sys.argv[1] == "--buffers"
    first, total, *named = sys.argv[1 + has_buffers :]
    sys.exit(main(BUFFERS if has_buffers else LINKED, int(first), int(total), named))
