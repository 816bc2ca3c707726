"""Shapes that take numbers. The prover runs alone, so no search hides a wrong proof."""

from pathlib import Path

import pytest

from heapwright import check
from heapwright.budget import Budget
from heapwright.contracts.clauses import ProofObligations
from heapwright.engines.sl.modular.prover import prove
from heapwright.frontends.acsl.reader import read as read_annotations
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.result import GaveUp

AVL = Path(__file__).parents[4] / "examples" / "contracts" / "avl.c"
COUNTED = """#include <stdlib.h>
struct item { struct item *next; int value; };
/*@ shape items(struct item *x, integer n) =
      x == \\null ? n == 0 : \\cell(x) && n > 0 && items(x->next, n - 1); */
/*@ requires items(x, n) && n > 0;
    ensures items(\\result, n - 1); */
struct item *insert(struct item *x, int n) {
    if (n == 1) { free(x); return NULL; }
    x->next = insert(x->next, n - 1);
    return x;
}
"""


def is_proved(text, folder):
    (folder / "a.c").write_text(text)
    program = read(str(folder / "a.c"), Options())
    obligations = ProofObligations(program, read_annotations(program), program.functions["insert"])
    try:
        return bool(prove(obligations, Budget(600, 3_000_000)))
    except GaveUp:
        return False


def test_insertion_keeps_a_tree_ordered_and_balanced():
    assert check(AVL, Options(timeout=300)).verdict == "proved"


def test_it_is_refuted_with_a_rotation_left_out():
    result = check(AVL, Options(timeout=300, flags=("-DFAULT",)))
    assert [finding.id for finding in result.findings] == ["postcondition"]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("#ifndef FAULT", "#ifdef FAULT"),
        ("if (key < t->key)", "if (key <= t->key)"),
        ("lean > 1", "lean > 2"),
        ("top->right = measured(t);", "top->right = t;"),
        ("t->left = top->right;", "t->left = NULL;"),
        ("t->left = top->right;", "t->left = top->left;"),
        ("calloc(1, sizeof *t)", "malloc(sizeof *t)"),
        (" && height_of(t) < 1000", ""),
        ("\\old(height_of(t)) <= 1", "\\old(height_of(t)) <= 0"),
        ("t->left = insert(t->left, key)", "insert(t->left, key)"),
        ("ghost (low, t->key)", "ghost (low, high)"),
        ("t->key = key;", "t->key = key; t->left = calloc(1, sizeof *t); t->left = NULL;"),
    ],
)
def test_a_faulty_insertion_is_not_proved(right, wrong, tmp_path):
    assert right in AVL.read_text()
    assert not is_proved(AVL.read_text().replace(right, wrong, 1), tmp_path)


def test_a_length_is_a_parameter(tmp_path):
    assert is_proved(COUNTED, tmp_path)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("n == 1", "n <= 2"),
        ("free(x); ", ""),
        ("free(x); ", "free(x); free(x); "),
        ("\\result, n - 1", "\\result, n"),
        (" && n > 0;", ";"),
        ("x->next = insert", "insert"),
        ("return x;", "while (x->value) free(x); return x;"),
        ("x == \\null ? n == 0", "n == 0 ? \\true"),
        (" && n > 0;", " && n > 0; check requires n > 3;"),
    ],
)
def test_a_faulty_removal_is_not_proved(right, wrong, tmp_path):
    assert right in COUNTED
    assert not is_proved(COUNTED.replace(right, wrong, 1), tmp_path)


@pytest.mark.parametrize(("bound", "holds"), [("k", True), ("p->value", False), ("value_of(p)", False)])
def test_a_folded_shape_does_not_outlast_a_write_to_what_it_reads(bound, holds, tmp_path):
    text = rf"""struct item {{ struct item *next; int value; }};
        /*@ logic integer value_of(struct item *x) = x->value;
            shape above(struct item *x, struct item *p, integer k) =
              x == \null || (\cell(x) && value_of(x) > {bound} && above(x->next, p, k)); */
        /*@ requires \cell(p) && above(x, p, k) && x != \null; ensures \cell(p) && above(x, p, k); */
        void insert(struct item *x, struct item *p, int k) {{ p->value = 99; }}"""
    assert is_proved(text, tmp_path) == holds
