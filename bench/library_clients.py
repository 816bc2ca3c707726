"""Runs long random clients of a library's modules natively, under the sanitizers.

    python bench/library_clients.py FILE... [-I FOLDER] [--link FILE] [--clients N] [--length N]

A failure in a function that is proved, or proved under a `requires` that the client keeps, is a wrong proof.
It is only listed as `trusted` if the client has called a function that the proof names in `relies_on`.
The clients come from the tool's own roles, so this tests the proofs and the interpreter, and not the roles.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from modules import Judged, Module, modules_of, parser_of, summary
from random_clients import Client, RandomClients, library_of

#: Signed overflow is no fault unless a check then fails, and neither alignment nor a pointer sum is checked.
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize=signed-integer-overflow,alignment,pointer-overflow"
WRAPPED = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup"
DECLARATIONS = """
struct planned_call { int failing, answer_count; const long long *answers; };
void planned_call_begins(void), *planned_bytes(const char *, unsigned long);
"""
#: `./a.out N` runs one client. With a second argument it looks for leaks before each call.
RUNTIME = """
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
extern int (*const planned_clients[])(void);
extern const struct planned_call *const planned_calls[];
static const struct planned_call *plan;
static int calls, failing = -1, asked, watches_leaks;
const char *__asan_default_options(void) { return "allocator_may_return_null=1:symbolize=0"; }
const char *__lsan_default_options(void) { return "use_stacks=0:use_registers=0"; }
void planned_call_begins(void) {
    if (watches_leaks && __lsan_do_recoverable_leak_check()) _exit(1);
    fprintf(stderr, "\\nCALL %d\\n", calls);
    failing = plan[calls++].failing, asked = 0;
}
/* A sanitizer gives a block of no bytes one, which is poisoned here. The block can still be freed. */
void *planned_bytes(const char *bytes, unsigned long size) {
    char *block = memcpy(malloc(size), bytes, size);
    __asan_poison_memory_region(block, !size);
    return block;
}
long long client_answer(void) {
    return asked < plan[calls - 1].answer_count ? plan[calls - 1].answers[asked++] : 0;
}
#define WRAP(name, parameters, arguments) void *__real_##name parameters; \\
    void *__wrap_##name parameters { return failing >= 0 && !failing-- ? NULL : __real_##name arguments; }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *block, size_t size), (block, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t size), (text, size))
int main(int count, char **words) {
    alarm(20);
    plan = planned_calls[atoi(words[1])], watches_leaks = count > 2;
    planned_clients[atoi(words[1])]();
    return 0;
}
"""


def source_of(module: Module, clients: list[Client]) -> str:
    """All clients in one unit, so that the module is compiled once."""
    names = sorted({call.function for client in clients for call in client.calls})
    lines = [f'#include "{module.file}"', DECLARATIONS]
    lines += [f"#undef {f}\n#define {f}(...) (planned_call_begins(), {f}(__VA_ARGS__))" for f in names]
    for number, client in enumerate(clients):
        text = client.text.replace("= client_bytes(", "= planned_bytes(")
        text = re.sub(r"\bclient_(?!answer)\w+", rf"\g<0>_of_{number}", text)
        lines.append(
            text.replace("int main(", f"__attribute__((no_sanitize_undefined)) int client_{number}(")
        )
        plans = "".join(
            f"{{{call.failing}, {len(call.answers)}, (const long long[]){{"
            f"{''.join(f'{answer % 2**64}ULL, ' for answer in call.answers)}0}}}},\n"
            for call in client.calls
        )
        lines.append(f"static const struct planned_call plan_{number}[] = {{{plans}{{0}}}};")
    numbers = range(len(clients))
    lines.append(f"int (*const planned_clients[])(void) = {{{''.join(f'client_{n}, ' for n in numbers)}}};")
    lines.append(
        f"const struct planned_call *const planned_calls[] = {{{''.join(f'plan_{n}, ' for n in numbers)}}};"
    )
    return "\n".join(lines)


def build(module: Module, clients: list[Client], folder: Path) -> None:
    (folder / "clients.c").write_text(source_of(module, clients))
    (folder / "runtime.c").write_text(DECLARATIONS + RUNTIME)
    flags = ["-w", "-fno-builtin", *SANITIZERS.split(), "-fno-sanitize-recover=all", WRAPPED, *module.flags()]
    subprocess.run(["cc", *flags, "clients.c", "runtime.c", *module.linked, "-lm"], cwd=folder, check=True)


def run(folder: Path, *words: str) -> tuple[int, str]:
    """The number of calls that were begun, and the failure in the last of them, if there is one."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    report = subprocess.run([folder / "a.out", *words], cwd=folder, errors="replace", **streams).stderr
    found = re.search(
        r"(?<=ERROR: )\w+Sanitizer: [\w -]+?(?= on|$)|runtime error.*|Assertion.*", report, re.M
    )
    failure = found[0] if found else ""
    if "leaks" in failure and len(words) == 1:
        return run(folder, *words, "leaks")
    return len(re.findall(r"^CALL \d+$", report, re.M)), failure


def judgement(client: Client, count: int, functions: dict[str, Judged], proved: set[str]) -> str:
    *earlier, last = (call.function for call in client.calls[:count])
    if last not in proved:
        return "failures in other functions"
    return "WRONG" if set(earlier).isdisjoint(functions[last].relies_on) else "trusted"


def measure(module: Module, functions: dict[str, Judged], given, folder: Path) -> Counter:
    proved = {name for name, judged in functions.items() if judged.verdict == "proved" or judged.requires}
    source = RandomClients(library_of(module, functions), proved, Random(given.seed))
    clients = [client for _ in range(given.clients if proved else 0) for client in source.draw(given.length)]
    build(module, clients, folder)
    tally, called, told = Counter(clients=len(clients), calls=0), set(), set()
    if source.crashes:
        tally["crashes of the client builder"] = len(source.crashes)
        print(f"{module.file.name}: the client builder crashes with {min(source.crashes, key=len)}")
    for number, client in enumerate(clients):
        count, failure = run(folder, str(number))
        called |= {call.function for call in client.calls[:count]}
        tally["calls"] += count
        tally["calls of proved functions"] += sum(call.function in proved for call in client.calls[:count])
        tally["failed allocations"] += sum(call.failing >= 0 for call in client.calls[:count])
        if not count or not (failure or client.is_faulty):
            continue
        kind = judgement(client, count, functions, proved)
        kind += "" if failure else " in the interpreter alone"
        tally[kind] += 1
        if (case := (kind, client.calls[count - 1].function, failure)) not in told:
            told.add(case)
            print(f"{module.file.name}: {kind}: client {number}, call {count}, {case[1]}: {failure}")
            print(f"  {client.summary}\n" * client.is_faulty, end="")
    tally.update({"proved functions": len(proved), "of them called": len(proved & called)})
    return tally


def main() -> int:
    parser = parser_of(__doc__)
    parser.add_argument("--clients", type=int, default=30, help="for each module")
    parser.add_argument("--length", type=int, default=100, help="the most calls of one client")
    given, total = parser.parse_args(), Counter[str]()
    sys.setrecursionlimit(20_000)
    for module in modules_of(given):
        functions = module.verdicts(given.results).functions
        with tempfile.TemporaryDirectory() as scratch:
            folder = given.keep.resolve() / module.file.stem if given.keep else Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            tally = measure(module, functions, given, folder)
        print(f"{module.file.name}: {summary(tally)}", flush=True)
        total.update(tally)
    if len(given.files) > 1:
        print(f"in all: {summary(total)}")
    return int(any(kind.startswith("WRONG") for kind in total))


if __name__ == "__main__":
    sys.exit(main())
