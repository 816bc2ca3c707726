"""An alarm raises the precision of the functions that share its data, and of no others."""

from heapwright import check
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.verify.provers import prover_for

PROGRAM = """#include <stdlib.h>
int __VERIFIER_nondet_int(void);
struct job { struct job *next; };
struct queue { struct job *head; unsigned long length; };
struct tree { struct tree *left, *right; };
void put(struct queue *q) {
    struct job *j = malloc(sizeof *j);
    if (j) j->next = q->head, q->head = j, q->length++;
}
void take(struct queue *q) {
    if (q->length >= LEAST) { struct job *j = q->head; q->head = j->next; free(j); q->length--; }
}
void plant(struct tree **at) {
    while (*at) at = __VERIFIER_nondet_int() ? &(*at)->left : &(*at)->right;
    *at = calloc(1, sizeof **at);
}
void fell(struct tree *t) { if (t) fell(t->left), fell(t->right), free(t); }
void garden(void) {
    struct tree *t = NULL;
    while (__VERIFIER_nondet_int()) plant(&t);
    fell(t);
}
int main(void) {
    struct queue q = {0};
    while (__VERIFIER_nondet_int()) put(&q);
    garden();
    while (__VERIFIER_nondet_int()) take(&q);
    abort();
}
"""


def test_only_the_queue_is_counted(tmp_path):
    (tmp_path / "two.c").write_text(PROGRAM)
    program = read(str(tmp_path / "two.c"), Options(flags=("-DLEAST=1",)))
    prover = prover_for("sl", Task(program, program.functions["main"], Options()))
    precision = prover.refinement.run(Budget(600)).analysis.whole
    assert 8 in precision.counted and "garden" in precision.of_summaries
    assert not precision.of_summaries["garden"].keeps_data


def test_the_faulty_twin_is_refuted(tmp_path):
    (tmp_path / "two.c").write_text(PROGRAM)
    assert check(tmp_path / "two.c", Options(flags=("-DLEAST=0",), engine="sl")).verdict == "refuted"
