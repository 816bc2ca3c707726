"""Goals are put to the prover directly, so that no search for a counterexample hides a wrong proof."""

import pytest

from heapwright import Options
from heapwright.analysis.task import Alarm
from heapwright.budget import Budget
from heapwright.engines.forest.prover import Prover
from heapwright.frontends.c.reader import read
from heapwright.pipelines.functions import only_task

TYPES = """#include <stdlib.h>
struct node { struct node *next, *prev; int key; };
struct tree { struct tree *left, *right, *up; };
"""
SORTED = r"\forall struct node *a; a \in \nodes(x) && a->next != \null ==> a->key <= a->next->key"
KEYS_KEPT = r"\forall struct node *a; a \in \old(\nodes(x)) ==> a->key == \old(a->key)"
ZEROS = r"\forall struct node *a; a \in \nodes(x) ==> a->key == 0"
SAME = r"\nodes(x) == \old(\nodes(x))"
LIST, DLIST = r"\list(x, next)", r"\dlist(x, next, prev)"
LAST = "struct node *n = x; if (!n) return; while (n->next) n = n->next; "

#: A precondition, a postcondition, a body that meets it, and one that does not.
CASES = [
    (LIST, LIST, LAST + "n->next = NULL;", LAST + "n->next = x;"),
    (LIST + r" && x != \null", r"\cycle(x, next)", LAST + "n->next = x;", LAST + "n->next = n;"),
    (r"\cycle(x, next)", LIST, "struct node *n = x; while (n->next != x) n = n->next; n->next = NULL;", ""),
    (
        LIST,
        DLIST,
        "for (struct node *p = NULL; x; p = x, x = x->next) x->prev = p;",
        "for (struct node *p = NULL; x && x->next; p = x, x = x->next) x->prev = p;",
    ),
    (DLIST, DLIST, LAST, LAST + "n->prev = NULL;"),
    (LIST, ZEROS, "for (; x; x = x->next) x->key = 0;", "for (; x && x->next; x = x->next) x->key = 0;"),
    (LIST, KEYS_KEPT, LAST + "n->prev = n;", LAST + "n->key = 1;"),
    (f"{LIST} && ({SORTED})", SORTED, LAST, LAST + "n->key = 0;"),
    (LIST, SAME, LAST, LAST + "n->next = calloc(1, sizeof *n);"),
    (LIST, SAME, LAST, LAST + "free(n->next); if (x->next == n) { x->next = NULL; free(n); }"),
]


@pytest.fixture
def prove(tmp_path):
    def prove(requires, ensures, body, parameters="struct node *x"):
        text = (
            f"{TYPES}/*@ requires {requires};\n ensures {ensures};\n*/\nvoid f({parameters}) {{ {body} }}\n"
        )
        (tmp_path / "contract.c").write_text(text)
        task = only_task(read(str(tmp_path / "contract.c"), Options()), Options())
        [part] = Prover(task).run(Budget(600)).functions
        return part.verdict == "proved"

    return prove


@pytest.mark.parametrize(("requires", "ensures", "right", "wrong"), CASES)
def test_goal(prove, requires, ensures, right, wrong):
    claim = ensures if ensures.startswith((r"\list", r"\cycle", r"\dlist")) else f"{LIST} && ({ensures})"
    assert prove(requires, claim, right)
    assert not prove(requires, claim, wrong)


def test_parent_pointers(prove):
    shape = r"\ptree(t, up, left, right)"
    descend = "if (!t) return; while (t->left) t = t->left; t->left = t->right; t->right = NULL;"
    assert prove(shape, shape, descend, "struct tree *t")
    assert not prove(shape, shape, descend + "t->up = t;", "struct tree *t")
    assert not prove(
        r"\tree(t, left, right)",
        r"\tree(t, left, right)",
        "if (t && !t->right) t->right = t->left;",
        "struct tree *t",
    )


def test_segments(prove):
    parameters, walk = "struct node *x, struct node *y", "while (x != y) x = x->next;"
    assert prove(r"\lseg(x, y, next)", r"\lseg(x, y, next)", walk, parameters)
    assert prove(r"\lseg(x, y, next) && \list(y, next)", LIST, walk, parameters)
    with pytest.raises(Alarm):
        prove(r"\lseg(x, y, next)", r"\lseg(x, y, next)", "while (x) x = x->next;", parameters)


def test_cells_that_the_postcondition_leaves_out_leak(prove):
    with pytest.raises(Alarm):
        prove(LIST + r" && \list(y, next)", LIST, "", "struct node *x, struct node *y")
