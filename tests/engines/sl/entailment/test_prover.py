import re

import pytest

from heapwright.budget import Budget, OutOfSteps
from heapwright.engines.sl.entailment.prover import Prover
from heapwright.forms.separation import Cell, Definition, Instance, Lemma, SymbolicHeap


def heap(text):
    """Reads `x!=y x->next:_u ls(_u,y)`, where names that begin with `_` are existential."""
    result = SymbolicHeap(existentials=tuple(dict.fromkeys(re.findall(r"\b_\w+", text))))
    for word in text.split():
        first, *rest = re.findall(r"\w+", word)
        if "->" in word:
            part = SymbolicHeap(cells=(Cell(first, "node", tuple(zip(rest[::2], rest[1::2], strict=True))),))
        elif "(" in word:
            part = SymbolicHeap(instances=(Instance(first, tuple(rest)),))
        else:
            part = SymbolicHeap(**{"distinct" if "!" in word else "equal": ((first, *rest),)})
        result = result.star(part)
    return result


def define(head, *cases):
    name, *parameters = re.findall(r"\w+", head)
    return Definition(name, tuple(parameters), tuple(map(heap, cases)))


DEFINITIONS = [
    define("ls(a,b)", "a=b", "a!=b a->next:_u ls(_u,b)"),
    define("path(a,b)", "a=b", "a->next:_u path(_u,b)"),
    define("snoc(a,b)", "a=b", "snoc(a,_u) _u->next:b"),
    define("even(a,b)", "a=b", "a->next:_u odd(_u,b)"),
    define("odd(a,b)", "a->next:_u even(_u,b)"),
    define("halves(a,b)", "a->next:b", "halves(a,_u) halves(_u,b)"),
    define("dll(a,p,z,n)", "a=n p=z", "a->next:_u,prev:p dll(_u,a,z,n)"),
    define("lld(a,p,z,n)", "a=n p=z", "z->next:n,prev:_u lld(a,p,_u,z)"),
    define("tree(a)", "a=nil", "a->left:_l,right:_r tree(_l) tree(_r)"),
    define("spine(a,h)", "a=h", "a->left:_l,right:_r spine(_l,h) tree(_r)"),
    define("climb(h,a)", "a=h", "_p->left:h,right:_r tree(_r) climb(_p,a)"),
    define("endless(a)", "a->next:_u endless(_u)"),
]


def budget():
    return Budget(600, 2_000_000)


def entails(left, right, prover=None):
    return (prover or Prover(DEFINITIONS)).entails(heap(left), [heap(r) for r in right.split("|")], budget())


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("ls(x,y) ls(y,z) z->next:w", "ls(x,z) z->next:w"),
        ("ls(x,y) ls(y,z) ls(z,nil)", "ls(x,z) ls(z,nil)"),
        ("ls(x,y)", "path(x,y)"),
        ("path(x,nil)", "ls(x,nil)"),
        ("path(x,y)", "snoc(x,y)"),
        ("snoc(x,y) path(y,z) snoc(z,w)", "path(x,w)"),
        ("odd(x,y) odd(y,z)", "even(x,z)"),
        ("path(x,y)", "even(x,y) | odd(x,y)"),
        ("x!=y path(x,y)", "path(x,_u) _u->next:y"),
        ("halves(x,y)", "path(x,y)"),
        ("odd(x,y)", "halves(x,y)"),
        ("dll(a,nil,b,c) lld(c,b,d,nil)", "lld(a,nil,d,nil)"),
        ("dll(a,p,z,n)", "path(a,n)"),
        ("climb(h,a) tree(h)", "tree(a)"),
        ("spine(a,h)", "climb(h,a)"),
        ("endless(x)", "tree(x)"),
        ("x->next:y,prev:z", "x->next:y"),
    ],
)
def test_valid(left, right):
    answer = entails(left, right)
    assert answer.status == "valid"
    assert "proof:" in answer.explain()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("ls(x,y) ls(y,z)", "ls(x,z)"),
        ("path(x,y)", "ls(x,y)"),
        ("odd(x,y) odd(y,z)", "odd(x,z)"),
        ("path(x,y)", "halves(x,y)"),
        ("path(x,y)", "x=y | x->next:y | x->next:_u _u->next:y | x->next:_u _u->next:_v _v->next:y"),
        ("path(x,nil)", "dll(x,nil,_z,nil)"),
        ("tree(x) tree(y)", "tree(x)"),
        ("x->next:y", "x->next:y,prev:nil"),
    ],
)
def test_invalid(left, right):
    answer = entails(left, right)
    assert answer.status == "invalid"
    assert answer.model is not None


def test_independent_parts_do_not_multiply():
    left = " ".join(f"ls(x{n},y{n}) ls(y{n},z{n}) ls(z{n},nil)" for n in range(25))
    assert entails(left, " ".join(f"ls(x{n},z{n}) ls(z{n},nil)" for n in range(25))).status == "valid"


def test_satisfiability_is_decided():
    prover = Prover(DEFINITIONS)
    assert prover.model(heap("endless(x)"), budget()) is None
    assert prover.model(heap("odd(x,y) ls(x,z) ls(z,w) w!=x"), budget()) is None
    assert len(prover.model(heap("x!=y even(x,y)"), budget()).heap) == 2


@pytest.mark.parametrize(
    ("left", "right", "frames"),
    [
        ("ls(x,y) ls(y,nil) tree(t)", "ls(x,nil)", ["tree(t)"]),
        ("x->next:y tree(t)", "x->next:_v", ["_v == y && tree(t)"]),
        ("x!=nil ls(x,nil)", "x->next:_v", ["exists v1. _v == v1 && x != nil && ls(v1, nil)"]),
    ],
)
def test_frames(left, right, frames):
    answer = Prover(DEFINITIONS).infer_frame(heap(left), heap(right), budget())
    assert [re.sub(r"v\d+", "v1", str(frame)) for frame in answer.frames] == frames


def test_no_frame_helps_when_a_cell_is_missing():
    assert (
        Prover(DEFINITIONS).infer_frame(heap("ls(x,nil)"), heap("x->next:_v"), budget()).status == "invalid"
    )


def test_a_false_lemma_is_not_used():
    prover = Prover(DEFINITIONS)
    assert prover.admit(Lemma("join", heap("ls(a,b) ls(b,c)"), heap("ls(a,c)")), budget()).status == "invalid"
    assert entails("ls(x,y) ls(y,z)", "ls(x,z)", prover).status == "invalid"


def test_a_proved_lemma_is_used():
    prover = Prover(DEFINITIONS)
    lemma = Lemma("plug", heap("spine(a,h) tree(h)"), heap("tree(a)"))
    assert prover.admit(lemma, budget()).status == "valid"
    assert "    tree(x) by lemma plug" in entails("spine(x,y) tree(y)", "tree(x)", prover).explain()
    # A field that is new to the prover changes every cell, and the lemma survives that.
    answer = entails("spine(x,y) tree(y) z->colour:nil", "tree(x) z->colour:nil", prover)
    assert "    tree(x) by lemma plug" in answer.explain()


def test_a_lemma_that_takes_a_shape_apart_rewrites_the_left_side():
    prover = Prover(DEFINITIONS)
    lemma = Lemma("last", heap("a!=b path(a,b)"), heap("path(a,_u) _u->next:b"))
    assert prover.admit(lemma, budget()).status == "valid"
    answer = prover.infer_frame(heap("x!=y path(x,y)"), heap("_last->next:y"), budget())
    assert answer.status == "valid"
    assert any("by lemma last" in line for line in answer.explain())


def test_a_spent_budget_leaves_the_prover_usable():
    prover = Prover(DEFINITIONS)
    for steps in (3, 30, 300):
        with pytest.raises(OutOfSteps):
            prover.entails(heap("dll(a,p,z,n)"), [heap("lld(a,p,z,n)")], Budget(600, steps))
    assert prover.progress.explain()[0].startswith("stuck at: ")
    assert entails("dll(a,p,z,n)", "lld(a,p,z,n)", prover).status == "valid"


def test_an_unfinished_search_shows_the_sequent_on_which_it_stuck():
    # True, but only by an argument about lengths that takes more than the budget.
    cells = " ".join(f"_{n}->next:_{n + 1}" for n in range(1, 7))
    short = [define("rest0(a,b)", "a=b"), define("block(a,b)", "a=b", f"a->next:_1 {cells} block(_7,b)")]
    short += [define(f"rest{n}(a,b)", "a=b", f"a->next:_u rest{n - 1}(_u,b)") for n in range(1, 7)]
    short.append(define("snoc(a,b)", "a=b", "snoc(a,_u) _u->next:b"))
    prover = Prover(short)
    with pytest.raises(OutOfSteps):
        prover.entails(heap("snoc(x,y)"), [heap("block(x,_m) rest6(_m,y)")], Budget(600, 30_000))
    (line,) = prover.progress.explain()
    assert line.startswith("stuck at: ")
    assert "|- block(x, " in line
