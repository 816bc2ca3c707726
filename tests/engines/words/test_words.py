"""The engine `words` alone: what it proves, what it must not prove, and where its model ends."""

import itertools
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.automata.word import singleton
from heapwright.budget import Budget
from heapwright.engines.words.rewriting import END, Rewriting

EXAMPLES = Path(__file__).parents[3] / "examples" / "words"
PRELUDE = """#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
struct cell { struct cell *next, *other; int key; };
static struct cell *push(struct cell *rest, int key) {
    struct cell *cell = calloc(1, sizeof *cell);
    if (!cell) abort();
    cell->next = rest;
    cell->key = key;
    return cell;
}
static struct cell *build(struct cell *list, int key) {
    while (__VERIFIER_nondet_int()) list = push(list, key);
    return list;
}
static void drop(struct cell *list, struct cell *end) {
    for (struct cell *rest; list != end; list = rest) { rest = list->next; free(list); }
}
"""


@pytest.fixture
def run(tmp_path):
    def run(text, **options):
        (tmp_path / "list.c").write_text(text)
        return check(tmp_path / "list.c", Options(engine="words", timeout=600, **options))

    return run


def edited(name, old, new):
    text = (EXAMPLES / name).read_text()
    assert old in text
    return text.replace(old, new, 1)


@pytest.mark.parametrize("abstraction", ["height", "predicate"])
@pytest.mark.parametrize("name", ["insertion_sort.c", "pairs.c"])
def test_example(run, name, abstraction):
    result = run((EXAMPLES / name).read_text(), abstraction=abstraction)
    assert (result.verdict, result.stats.engine) == ("proved", "words")


@pytest.mark.parametrize(
    ("name", "old", "new", "fault"),
    [
        ("insertion_sort.c", "->key <= item->key", "->key >= item->key", "assertion"),
        ("insertion_sort.c", "<= sorted->key", "< sorted->key", "assertion"),
        (
            "insertion_sort.c",
            "*link = item;",
            "*link = item; if (item->key == 7) item->key = 0;",
            "assertion",
        ),
        ("insertion_sort.c", "item->next = *link;", "item->next = NULL;", "leak"),
        ("pairs.c", "push(push(list))", "push(push(push(list)))", "invalid-deref"),
        ("pairs.c", "free(second);", "free(second); free(second);", "invalid-free"),
    ],
)
def test_fault(run, name, old, new, fault):
    result = run(edited(name, old, new))
    assert (result.verdict, result.findings[0].id) == ("refuted", fault)


@pytest.mark.parametrize(
    "body",
    [
        # Two lists share a tail.
        "struct cell *t = build(0, 0), *a = build(t, 1), *b = build(t, 2); drop(a, t); drop(b, 0);",
        # Ones, then twos.
        "struct cell *l = build(build(0, 2), 1), *c = l; while (c && c->key == 1) c = c->next;"
        "for (; c; c = c->next) assert(c->key == 2); drop(l, 0);",
        # A ring.
        "struct cell *r = push(0, 0); r->next = build(r, 0); drop(r->next, r); free(r);",
        # A flag decides what the cells hold.
        "int f = __VERIFIER_nondet_int(); struct cell *l = build(0, f ? 1 : 2);"
        "for (struct cell *c = l; c; c = c->next) assert(c->key == (f ? 1 : 2)); drop(l, 0);",
    ],
)
def test_proved(run, body):
    assert run(f"{PRELUDE}int main(void) {{ {body} }}").verdict == "proved"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            "struct cell *l = push(0, 0); while (__VERIFIER_nondet_int()) l = l->other = push(l, 0);abort();",
            "one selector",
        ),
        ("return __VERIFIER_nondet_int() ? main() : 0;", "recursive"),
    ],
)
def test_the_end_of_the_model_is_unknown(run, body, reason):
    result = run(f"{PRELUDE}int main(void) {{ {body} }}")
    assert result.verdict == "unknown" and reason in result.reason


def test_invariants_are_shown_at_each_loop(run):
    result = run((EXAMPLES / "pairs.c").read_text(), show_invariants=True, pictures=True)
    assert len(result.invariants) == 2
    assert all(len(found.cases) == len(found.pictures) > 1 for found in result.invariants)
    assert any("list = #0" in case and "s1 -> s0" in case for case in result.invariants[0].cases)


def test_a_rewriting_moves_drops_and_inserts():
    budget = Budget(1e9)
    rewriting = Rewriting(("a", 0, END, 1, END, 2, END), (2, "b", 0, END), "ab")
    runs = [(), ("a",), ("a", "b"), ("b", "b")]
    for first, second, third in itertools.product(runs, repeat=3):
        before = singleton((*first, END, *second, END, *third, END))
        after = rewriting.image(before, budget)
        assert after.witness() == ((*third, "b", *first[1:], END) if first[:1] == ("a",) else None)
        assert rewriting.sources(before, after, budget).is_empty() == after.is_empty()
