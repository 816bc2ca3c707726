"""Programs with a `main`, whose grammars come from their types."""

import pytest

from heapwright.analysis.task import Alarm
from heapwright.result import GaveUp

PRELUDE = """
#include <assert.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
#define NEW(p) p = calloc(1, sizeof *p)
struct one { struct one *next; int key; };
struct two { struct two *next, *prev; };
struct row { struct row *next; struct one *items; };
struct owned { struct owned *next; int *total; };
#define FREE(x) while (x) { __typeof__(x) gone = x; x = x->next; free(gone); }
#define BUILD(x, set) while (ANY) { __typeof__(x) NEW(n); n->next = x; set; x = n; }
"""

#: Each with a change that breaks it, and the fault that this makes.
PROGRAMS = {
    "alternating": (
        "struct one *x = 0; int k = 0; BUILD(x, n->key = k = !k)"
        "for (struct one *p = x; p && p->next; p = p->next) assert(p->key != p->next->key); FREE(x)",
        ("k = !k", "k = !k || ANY", "assertion"),
    ),
    "backwards": (
        "struct two *x = 0, *last = 0; BUILD(x, if (x) x->prev = n; else last = n) x = 0;"
        "while (last) { struct two *p = last->prev; free(last); last = p; }",
        ("while (last)", "while (last && last->prev)", "leak"),
    ),
    "nested": (
        "struct row *r = 0; while (ANY) { struct row *NEW(q); q->next = r; r = q; BUILD(q->items, ) }"
        "for (struct row *q = r; q; q = q->next) { FREE(q->items) } FREE(r)",
        ("q; q = q->next", "q && q->next; q = q->next", "leak"),
    ),
    "shared": (
        "int total = 0; struct owned *x = 0; BUILD(x, n->total = &total)"
        "for (struct owned *p = x; p; p = p->next) *p->total = 1; FREE(x)",
        ("n->total = &total", "if (ANY) n->total = &total", "invalid-deref"),
    ),
    "ring": (
        "struct one *NEW(x); x->next = x; while (ANY) { struct one *NEW(n); n->next = x->next; x->next = n; }"
        "struct one *p = x->next; free(x); while (p != x) { struct one *q = p->next; free(p); p = q; }",
        ("while (p != x)", "while (p)", "invalid-deref"),
    ),
    "counted": (
        "struct one *x = 0; int count = 0;"
        "for (int i = 0; i < 20; i++) { struct one *NEW(n); n->next = x; x = n; }"
        "for (struct one *p = x; p; p = p->next) count++; assert(count == 20); FREE(x)",
        ("i < 20", "i <= 20", "assertion"),
    ),
    "reused": (
        "struct one *NEW(x); struct one *NEW(y); free(x); while (ANY) {} assert(x != y); free(y);",
        ("struct one *NEW(y); free(x);", "free(x); struct one *NEW(y);", "assertion"),
    ),
}


@pytest.fixture
def run(prove, tmp_path):
    def run(body, declarations=""):
        (tmp_path / "main.c").write_text(f"{PRELUDE}{declarations}int main(void) {{ {body} return 0; }}\n")
        return prove(tmp_path / "main.c", "main", malloc_never_fails=True)

    return run


@pytest.mark.parametrize("name", PROGRAMS)
def test_ok(name, run):
    assert run(PROGRAMS[name][0]).verdict == "proved"


@pytest.mark.parametrize("name", PROGRAMS)
def test_bad(name, run):
    body, (old, new, fault) = PROGRAMS[name]
    with pytest.raises(Alarm, match=fault):
        run(body.replace(old, new))


def test_unbounded_recursion_is_given_up(run):
    with pytest.raises(GaveUp, match="recursion"):
        run(
            "struct one *x = 0; BUILD(x, ) drop(x);",
            "void drop(struct one *x) { if (x) drop(x->next); free(x); }",
        )
