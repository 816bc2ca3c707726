"""Compares the verdicts on random libraries with native runs of their own clients under the sanitizers.

    python tests/soundness/library_harness.py FIRST_SEED COUNT [FOLDER]

The libraries and their clients are those of `library_generator.py`, which knows nothing of the tool's roles.
A proof is wrong if a client fails in that function, unless `relies_on` names the function with the slip.
A client stops where it would break a stated `requires`, so proofs under one are tested too. A refutation in
a library without a slip is a false alarm. FOLDER gets the sources behind each complaint.

Two kinds of failure are no complaint, since code alone cannot say what was meant. A block that the client can
still reach when it ends an object is not a leak. And if the function with the slip is proved, a proof may
trust other functions to cope with what it builds. Such a case is printed as a note.
"""

import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import heapwright

library = runpy.run_path(str(Path(__file__).with_name("library_generator.py")))["library"]
OPTIONS = heapwright.Options(timeout=6, jobs=1)
CLIENTS = 30
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize=signed-integer-overflow,alignment,pointer-overflow"

#: Before the library. Only its allocations fail, and only they are counted.
PRELUDE = """
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
static struct { const char *function; int calls; } *shared;
static unsigned long long random_state;
static int live[2], failure_odds, rare_odds, watches_leaks;
static char payloads[24];
const char *__asan_default_options(void) { return "symbolize=0:allocator_may_return_null=1:print_legend=0"; }
const char *__lsan_default_options(void) { return "use_stacks=0:use_registers=0"; }
size_t __sanitizer_get_current_allocated_bytes(void);
static int pick(unsigned bound) {
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (random_state >> 33) % bound;
}
int __VERIFIER_nondet_int(void) { return pick(rare_odds) ? 0 : 77613; }
static int fails(void) { return failure_odds && !pick(failure_odds); }
static int length_of(const char *text) { return text ? strlen(text) : 0; }
static const char *some_text(void) {
    static const char *texts[] = {"", " ", "a", "b", "ab", "a ", "abc", "x a ", "abcdefg",
                                  "abcdefghijklmnopq"};
    return texts[pick(10)];
}
static void remember(const void *place, size_t size) {
    static void *memory[1 << 12], **end = memory;
    end = (void **)memcpy(end, place, size) + size / sizeof *end;
}
static void enter(const char *function) {
    if (watches_leaks && __lsan_do_recoverable_leak_check()) _exit(1);
    shared->function = function, shared->calls++;
}
#define malloc(size) (fails() ? NULL : malloc(size))
#define calloc(count, size) (fails() ? NULL : calloc(count, size))
#define realloc(block, size) (fails() ? NULL : realloc(block, size))
"""
#: Each client has a process of its own. The first few that leak run again, to find the call that leaks.
DRIVER = """
static void endless(int signal) { shared->calls = 0, _exit(0); }
static int run(int number) {
    int status;
    if (fork()) return wait(&status), WIFEXITED(status) ? WEXITSTATUS(status) : 1;
    signal(SIGVTALRM, endless);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {watches_leaks, 50000}}, NULL);
    size_t before = __sanitizer_get_current_allocated_bytes();
    random_state = number * 7919 + 1, failure_odds = number % 3 * 5, rare_odds = 1 + number % 4;
    for (int step = 0, steps = 4 << number % 7; step < steps; step++) {
        int k = pick(OBJECTS);
        if (!live[k]) client_begin(k);
        else if (pick(60)) client_act(k);
        else client_end(k), live[k] = 0;
    }
    for (int k = 0; k < OBJECTS; k++) if (live[k]) client_end(k);
    if (watches_leaks) _exit(__lsan_do_recoverable_leak_check());
    _exit(__sanitizer_get_current_allocated_bytes() > before ? 2 : 0);
}
int main(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int number = 0, reruns = 0; number < CLIENTS; number++) {
        shared->calls = 0, watches_leaks = 0;
        int status = run(number), calls = shared->calls;
        if (status == 2 && reruns++ < 2) watches_leaks = 1, status = run(number);
        fprintf(stderr, "\\nCLIENT %d %s\\n", calls, status == 1 ? shared->function : "-");
    }
    _exit(0);
}
"""


def guarded(text, part):
    """The function ends the run quietly if its `requires` does not hold, or reads through NULL."""
    condition = part.requires.replace("\\null", "NULL")
    condition = re.sub(r"(<=?) ([^<&|]+) (<=?) ", r"\1 \2 && \2 \3 ", condition)
    paths = [path.split("->") for path in re.findall(r"[\w.]+(?:->\w+)+", condition)]
    holders = ["->".join(path[:length]) for path in paths for length in range(1, len(path))]
    condition = " && ".join([*holders, f"({condition})"])
    head = re.search(rf"^\w.*\b{part.name}\(.*?\) {{", text, re.M)
    return f"{text[: head.end()]} if (!({condition})) _exit(0);{text[head.end() :]}"


def native_failures(subject, parts, folder, tally):
    """What went wrong, for each function in which some client fails."""
    text = subject.text
    for part in (part for part in parts.values() if part.requires):
        text = guarded(text, part)
    marks = "".join(f'#define {f}(...) (enter("{f}"), {f}(__VA_ARGS__))\n' for f in subject.functions)
    (folder / "client.c").write_text(f"{PRELUDE}{text}#undef malloc\n{marks}{subject.client}{DRIVER}")
    flags = ["-w", "-pipe", "-fno-builtin", *SANITIZERS.split(), "-fno-sanitize-recover=all"]
    subprocess.run(["cc", *flags, f"-DCLIENTS={CLIENTS}", "client.c"], cwd=folder, check=True)
    output = subprocess.run(["./a.out"], cwd=folder, capture_output=True, errors="replace", check=True).stderr
    failures = {}
    for report, calls, function in re.findall(r"(.*?)\nCLIENT (\d+) (\S+)\n", output, re.S):
        tally.update({"clients": 1, "calls": int(calls)})
        cause = re.search(r"(?<=Sanitizer: )[\w-]+( memory leaks)?|runtime error.*", report)
        if function != "-":
            failures.setdefault(function, cause[0] if cause else "a crash")
    return failures


def is_proof(part):
    return part.verdict == "proved" or bool(part.requires)


def complaints_on(seed, folder, tally):
    subject = library(seed)
    (folder / "library.c").write_text(subject.text)
    result = heapwright.check(folder / "library.c", OPTIONS)
    parts = {part.name: part for part in result.functions}
    if set(parts) != set(subject.functions) or "internal error" in result.reason:
        yield f"no verdicts: {result.reason or result.findings}"
        return
    failures = native_failures(subject, parts, folder, tally)
    tally.update(["libraries", *(f"functions {part.verdict}" for part in parts.values())])
    tally["unknown functions proved under a precondition"] += sum(bool(p.requires) for p in parts.values())
    if not subject.culprit:
        tally["libraries with no slip that are proved"] += result.verdict == "proved"
        yield from (f"false alarm in {part.name}" for part in parts.values() if part.verdict == "refuted")
        yield from (f"the generator's client fails in {name}: {cause}" for name, cause in failures.items())
        return
    tally.update({"slips": 1, "slips that fail natively": int(bool(failures))})
    for name, cause in failures.items():
        if not is_proof(parts[name]) or subject.culprit in parts[name].relies_on:
            continue
        if is_proof(parts[subject.culprit]) and parts[name].relies_on:
            tally["failures that are blamed on other functions"] += 1
            print(f"seed {seed}: note: {name} trusts others, and fails: {cause} ({subject.description})")
        else:
            yield f"wrong proof of {name}: {cause}"


def main(first, total, keep):
    tally = Counter()
    for seed in range(first, first + total):
        with tempfile.TemporaryDirectory() as folder:
            for complaint in list(complaints_on(seed, Path(folder), tally)):
                tally["WRONG"] += 1
                print(f"seed {seed}: {complaint} ({library(seed).description})", flush=True)
                if keep:
                    sources = shutil.ignore_patterns("a.out")
                    shutil.copytree(folder, Path(keep, str(seed)), ignore=sources, dirs_exist_ok=True)
    print(", ".join(f"{number} {what}" for what, number in sorted(tally.items())))
    return int(bool(tally["WRONG"]))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3] if len(sys.argv) > 3 else ""))
