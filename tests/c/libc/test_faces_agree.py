"""The prover's second faces allow all that the search's first faces do, on strings of any length.

Random programs pass an input through the library. One that `sl` proves must have no counterexample.
`HEAPWRIGHT_PROGRAMS` and `HEAPWRIGHT_SEED` ask for more programs, or for others.
"""

import math
import os
import random

from heapwright import Options
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.bounded.search import Search
from heapwright.engines.sl.prover import Prover
from heapwright.frontends.c.reader import read
from heapwright.result import GaveUp
from heapwright.semantics.counterexample import Confirmer

PROGRAMS = int(os.environ.get("HEAPWRIGHT_PROGRAMS", "25"))
SEED = os.environ.get("HEAPWRIGHT_SEED", "1")

FRAME = """
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char *kept, *basename(const char *), *dirname(char *);
int main(int argc, char **argv) {
    struct { char line[6], other[6]; } both = {"", ""};
    char small[6] = "", *p = %s, *q = %s, *rest = p;
    if (!p || !q) return 1;
    size_t n = 0;
    %s
}
"""
SOURCES = (
    ("kept = strdup(argv[0])", "small"),
    ("argv[0]", "argv[argc - 1]"),
    ("fgets(small, 6, stdin)", "small + 2"),
    ("fgets(both.line, 6, stdin)", "both.other"),
)
STEPS = """
    if (!(P = strchr(P, '='))) return 0;
    if (!(P = strrchr(P, 'a'))) return 0;
    if (!(P = strstr(P, TEXT))) return 0;
    if (!(P = strpbrk(P, TEXT))) return 0;
    if (!(P = strtok(P, TEXT))) return 0;
    if (!(P = strtok_r(NULL, TEXT, &rest))) return 0;
    if (!(P = strsep(&rest, TEXT))) return 0;
    if (!(P = memchr(P, 'a', N))) return 0;
    if (!(P = memmem(P, strlen(P), "ab", 2))) return 0;
    P = strchrnul(P, '=');
    P = basename(P);
    P = dirname(P);
    P += strspn(P, TEXT);
    n = strcspn(P, TEXT);
    n = strlen(P);
    n = strnlen(P, N);
    strtol(P, &P, 10);
    if (strcmp(P, TEXT)) return 0;
    if (strcmp(P, P)) return 0;
    if (strncmp(P, TEXT, N)) return 0;
    if (strlen(P) > N) return 0;
    if (strlen(P) < N) return 0;
    if (!*P) return 0;
    if (*P) P++;
    P++;
    *P = 0;
    *P = 'x';
    P[N] = 0;
    small[5] = 0;
    strcpy(small, P);
    strcat(small, TEXT);
    strncat(small, P, N);
    strncpy(small, P, N);
    strlcpy(small, P, N);
    strlcat(small, P, 6);
    memmove(P, P, N);
    memset(P, 'a', N);
    memset(P, 0, N);
    memcpy(small, P, N);
    memmove(P, P, strlen(P) + 1);
    P[N] = getchar();
    *(short *)P = 256;
    snprintf(P, N, "%d", argc);
    snprintf(small, 6, "%s%c", TEXT, argc);
    sscanf(P, "%2s", small);
    fgets(P, N, stdin);
    fread(P, 1, N, stdin);
"""
ENDINGS = """
    return strlen(P);
    return P[N];
    return P[n];
    return P[-1];
    assert(strlen(P) <= N);
    assert(strlen(P) >= N);
    assert(strlen(P) == n);
    assert(*P);
    assert(!*P);
    assert(!P[n]);
"""
HOLES = {"P": ("p", "p", "p", "q"), "N": ("0", "1", "2", "3", "5", "n"), "TEXT": ('""', '"a"', '"ab"')}


def statement(lines, draw):
    """Mostly with the same pointer throughout."""
    line, pointer = draw.choice(lines.strip().split("\n")).strip(), draw.choice(HOLES["P"])
    words = line.replace("NULL", "0").replace("TEXT", draw.choice(HOLES["TEXT"])).split("P")
    text = "".join(
        word + (pointer if draw.random() < 0.8 else draw.choice(HOLES["P"])) for word in words[:-1]
    )
    return (text + words[-1]).replace("N", draw.choice(HOLES["N"]))


def test_what_the_prover_proves_has_no_counterexample(tmp_path):
    draw, options, proofs = random.Random(SEED), Options(flags=("-nostdlibinc",)), 0
    for _ in range(PROGRAMS):
        body = " ".join(
            [*(statement(STEPS, draw) for _ in range(draw.randint(1, 4))), statement(ENDINGS, draw)]
        )
        (tmp_path / "random.c").write_text(FRAME % (*draw.choice(SOURCES), body))
        program, budget = read(str(tmp_path / "random.c"), options), Budget(math.inf)
        try:
            Prover(Task(program, program.functions["main"], options)).run(budget.share(60_000))
        except GaveUp:
            continue
        proofs += 1
        search = Search(program, budget, Confirmer(program, budget))
        search.widen(15_000)
        assert search.found is None, ((tmp_path / "random.c").read_text(), search.found.finding.message)
    print(f"{proofs} of {PROGRAMS} programs were proved")
    assert proofs >= PROGRAMS // 10
