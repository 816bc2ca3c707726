"""Balanced trees, counted references, second chains and merge sorts are proved, and not with a fault."""

import runpy
from pathlib import Path

import pytest

from heapwright import check
from heapwright.options import Options

HERE = Path(__file__).parent
HARNESS = runpy.run_path(str(HERE.parents[1] / "soundness" / "shape_harness.py"))
CORRECT = HARNESS["ORIGINALS"]
FAULTY = sorted((HERE.parents[1] / "soundness" / "shapes").glob("*.c"))


def invariants_of(name):
    result = check(HERE / "shapes" / name, Options(engine="sl", timeout=300, show_invariants=True))
    return "\n".join([*result.notes, *(case for each in result.invariants for case in each.cases)])


def guesses_that_prove(path):
    ladder = HARNESS["attempts_on"](path)
    HARNESS["learn_back_links"](ladder)
    guesses = [each for each in ladder.precisions if each.is_guess() or each is ladder.precisions[0]]
    return [HARNESS["kind_of"](each) for each in guesses if HARNESS["steps_of_proof"](ladder, each, 600_000)]


@pytest.mark.parametrize("path", CORRECT, ids=lambda path: path.stem)
def test_it_is_proved_and_not_with_a_fault(path, tmp_path):
    kind, steps = HARNESS["proving_kind"](path)
    faulty = HARNESS["text_of"](path).replace("wrong) right", "wrong) wrong", 1)
    (tmp_path / "faulty.c").write_text(HARNESS["HEAD"] + faulty)
    ladder = HARNESS["attempts_on"](tmp_path / "faulty.c")
    HARNESS["learn_back_links"](ladder)
    [precision, *_] = [each for each in ladder.precisions if HARNESS["kind_of"](each) == kind]
    assert steps and not HARNESS["steps_of_proof"](ladder, precision, 2 * steps)


@pytest.mark.parametrize("path", FAULTY, ids=lambda path: path.stem)
def test_no_guess_proves_a_fault_that_is_aimed_at_it(path):
    assert guesses_that_prove(path) == []


def test_no_mutant_that_fails_natively_is_proved(tmp_path):
    quick = [
        seed for seed in range(72) if CORRECT[seed % len(CORRECT)].stem.startswith(("counted", "s", "lent"))
    ]
    quick = [seed for seed in quick if CORRECT[seed % len(CORRECT)].stem != "sentinel"]
    assert {HARNESS["judge"](seed, tmp_path)[0] for seed in quick} == {"proved", "not proved"}


def test_an_invariant_shows_stored_heights():
    assert "x->height == height(x) - 1" in invariants_of("stored_heights.c")


def test_an_invariant_shows_black_heights():
    assert "black_height(x) == black_height(x->child[0]) + 1" in invariants_of("colour_bit.c")


def test_a_proof_states_the_limit_on_holders():
    result = check(HERE / "shapes" / "shared_tails.c", Options(timeout=300))
    assert result.verdict == "proved"
    assert "no object has more than 2^29 holders" in result.assumptions


HALF_RELEASED = """#include <stdlib.h>
int __VERIFIER_nondet_int(void); void reach_error(void);
struct file { size_t users; int is_closed; };
struct view { struct view *next; struct file *file; } *views;
void let_go(struct file *f) { if (--f->users == 0) free(f); }
void show(struct file *f) {
    struct view *v = malloc(sizeof *v); f->users++; *v = (struct view){views, f}; views = v; }
int main(void) {
    while (__VERIFIER_nondet_int())
        show(views && __VERIFIER_nondet_int() ? views->file : calloc(1, sizeof(struct file)));
    for (struct view *v; (v = views); free(v)) {
        views = v->next;
        if (v->file->is_closed) reach_error();
        if (__VERIFIER_nondet_int()) v->file->is_closed = 1, v->file->users--;
        else let_go(v->file);
    }
}
"""


def test_an_object_that_may_have_shares_is_no_garbage(tmp_path):
    (tmp_path / "a.c").write_text(HALF_RELEASED)
    (tmp_path / "a.prp").write_text("CHECK( init(main()), LTL(G ! call(reach_error())) )")
    ladder = HARNESS["attempts_on"](tmp_path / "a.c", property=str(tmp_path / "a.prp"))
    assert ladder.precisions[0].counters
    assert not HARNESS["steps_of_proof"](ladder, ladder.precisions[0], 600_000)


def test_no_field_is_lent_beside_labels_shadows_or_depths():
    ladder = HARNESS["attempts_on"](HERE / "shapes" / "second_chain.c")
    precisions = [*ladder.precisions, *HARNESS["attempts_on"](HERE / "shapes" / "trie.c").precisions]
    precisions[0].ordered = [9]
    for precision in precisions:
        precision.lends_fields = True
    barred = [each for each in precisions if each.ordered or each.overlay or each.trie]
    assert len(barred) > 3 and not any(each.may_lend() for each in barred)


FORGOTTEN_LINK = """
struct node { struct node *next, *prev; int key; }; void touch(struct node *);
#define NEW sure(calloc(1, sizeof(struct node)))
int main(void) {
    struct node *first = NEW, *second = NEW, *spare = NEW;
    first->next = second, second->prev = first;
    if (first->next->next || first->next->next || first->next->next) abort();
    int i = 0;
    while (ANY && i < 9) i++;
    first->next = 0, spare->next = 0, second->key = 0;
    while (ANY && i < 9) i++;
    spare->prev = 0;
    touch(second->prev);
    if (first->key) free(spare);
    free(first), free(second), free(spare);
}
"""
MARK_OVER_LINK = """
struct node { struct node *next; union { struct node *child; unsigned long mark; }; };
static struct node *make(struct node *next) {
    struct node *made = sure(malloc(sizeof *made));
    made->mark = 1, made->next = next;
    return made;
}
int main(void) {
    struct node *last = make(NULL);
    last->child = ANY ? make(NULL) : NULL;
    for (int i = 0; i < 500; i++) {}
    struct node *first = make(last);
    last = NULL;
    for (int i = 0; i < 500; i++) {}
    while (!first->next->child) {}
    free(first->next->child), free(first->next), free(first);
}
"""


@pytest.mark.parametrize(
    ("text", "setting"),
    [(FORGOTTEN_LINK, "assume_externals"), (MARK_OVER_LINK, "check_termination")],
    ids=["an external writes through a forgotten link", "a mark shares its bytes with a link"],
)
def test_a_link_is_not_taken_for_a_number(text, setting, tmp_path):
    (tmp_path / "a.c").write_text(HARNESS["HEAD"] + text)
    result = check(tmp_path / "a.c", Options(engine="sl", timeout=300, **{setting: True}))
    assert result.verdict in ("unknown", "refuted")
