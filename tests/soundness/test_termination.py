"""Runs that end are proved to, by a measure; runs that do not are refuted, and never proved."""

import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright.analysis.ranking import Ranking, Transition, Unranked
from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.numeric.linear import Linear
from heapwright.options import Options
from heapwright.pipelines.heap import check_program

HARNESS = runpy.run_path(str(Path(__file__).with_name("termination_harness.py")))
HEAD = """#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
struct node { struct node *next, *other; };
static struct node *list(int n) {
    struct node *head = NULL;
    for (int i = 0; i < n; i++) {
        struct node *new = malloc(sizeof *new);
        if (!new) break;
        new->next = head, new->other = NULL, head = new;
    }
    return head;
}
"""
FREE = "while (l) { struct node *next = l->next; free(l); l = next; }"

#: Each has the body of a `main`, and a part of the measure that is shown.
ENDING = {
    "a counter": ("int n = ANY; for (int i = 0; i < n; i++);", "n - i"),
    "two counters": ("int x = ANY, y = ANY; while (x > 0 && y > 0) if (ANY) x--, y = ANY; else y--;", "x"),
    "towards zero from either side": ("int x = ANY; while (x) x += x > 0 ? -1 : 1;", "x"),
    "a phase that ends": ("int x = ANY, y = ANY; while (x > 0) x += y, y--;", "y"),
    "a list": (f"struct node *l = list(ANY); {FREE}", "cells("),
    "an element of an array": (
        "int a[50], i = ANY; if (i < 0 || i > 49) return 0; a[i] = ANY; while (a[i] > 0) a[i]--;",
        "*(",
    ),
    "the distance to a NUL": (
        "int n = ANY; if (n < 1 || n > 9999) return 0; char *s = alloca(n); s[n - 1] = 0; while (*s) s++;",
        "offset(s)",
    ),
}
ENDLESS = {
    "a state repeats": "int x = ANY; while (x != 7) x = x > 20 ? x : 0;",
    "the inputs repeat": "int x = 0; while (ANY == x + 5) x = 1 - x;",
    "a ring": "struct node *l = list(1); if (l) l->next = l; while (l) l = l->next;",
    "a jump": "int x = ANY; again: if (x == 1234) goto again;",
    "a list grows": "struct node *l = 0; while (ANY) { struct node *n = malloc(16); n->next = l; l = n; }",
    "a number grows": "int x = ANY; while (x > 0) x = 2 * x + 1;",
}
#: These never end either, though only for inputs that are hard to find, or after very many rounds.
NOT_PROVED = [
    "int x = ANY; if (x > 77777 && x % 1001 == 3) while (x > 0) x++;",
    "int x = ANY; if (x > 77777 && x % 1001 == 3) while (x > 0) x *= 1000;",
    "if (ANY == 77777 && ANY == 5) for (;;) { struct node *n = list(1); n->next = n; }",
    "int a[9], i = ANY, j = ANY; if (i < 0 || i > 8 || j < 0 || j > 8) return 0; while (a[i] > 0) a[j]--;",
    "int a[9], i = ANY; if (i < 0 || i > 8) return 0; for (;;) { while (a[i] > 0) a[i]--; a[i] = 3; }",
]
#: These never end where integers are unbounded.
ENDLESS_IF_UNBOUNDED = [
    "int x = 2000000000; x *= 4; for (int y = x / 2; y > 0;);",
    "int x = 2000000000; x *= 4; for (int y = x | 1; y > 0;);",
    "int x = 1; for (int n = ANY; n > 0; n--) x *= 2; while (x / 1000000000 / 1000000000 > 99);",
    "int x = 1; for (int n = ANY; n > 0; n--) x *= 2; while (x - 9000000000000000000 > 9000000000000000000);",
]


@pytest.fixture
def check(tmp_path):
    (tmp_path / "termination.prp").write_text(HARNESS["PROPERTY"])

    def check(text, is_competition=False, seconds=30, **more):
        (tmp_path / "p.c").write_text(HEAD + text)
        asked = {"property": str(tmp_path / "termination.prp")} if is_competition else {}
        options = Options(language="c", **(asked or {"check_termination": True}), **more)
        return check_program(read(str(tmp_path / "p.c"), options), options, Budget(seconds))

    return check


def main(body):
    return f"int main(void) {{ {body} }}"


@pytest.mark.parametrize("name", ENDING)
def test_a_loop_is_proved_to_end_and_its_measure_is_shown(name, check):
    body, measure = ENDING[name]
    result = check(main(body), True, show_invariants=True)
    assert result.verdict == "proved"
    assert any(measure in note.partition(": decreases ")[2] for note in result.notes)
    assert "termination is not checked" not in result.assumptions


def test_a_recursion_is_proved_to_end(check):
    text = "int a(int m, int n) { return m <= 0 ? n + 1 : n <= 0 ? a(m - 1, 1) : a(m - 1, a(m, n - 1)); }"
    assert check(text + main("a(ANY, ANY);"), True).verdict == "proved"


def test_a_recursion_that_counts_past_its_end_is_refuted(check):
    result = check("int f(int n) { return n ? f(n - 1) + 1 : 0; }" + main("f(ANY);"), True)
    assert [finding.id for finding in result.findings] == ["nontermination"]


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_run_is_refuted(name, check):
    result = check(main(ENDLESS[name]), True)
    assert (result.verdict, [finding.id for finding in result.findings]) == ("refuted", ["nontermination"])


@pytest.mark.parametrize("body", NOT_PROVED)
@pytest.mark.parametrize("is_competition", [False, True])
def test_an_endless_run_that_is_not_found_is_not_proved_away(body, is_competition, check):
    assert check(main(body), is_competition, 2, engine="sl").verdict != "proved"


@pytest.mark.parametrize("body", ENDLESS_IF_UNBOUNDED)
def test_no_proof_rests_on_the_width_of_an_unbounded_integer(body, check):
    assert check(main(body), True, 2, engine="sl").verdict != "proved"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_reproducer_repeats_its_inputs_until_an_alarm_ends_it(check, tmp_path):
    result = check(main(ENDLESS["the inputs repeat"]), reproducer="out.c")
    (tmp_path / "out.c").write_text(dict(result.artefacts)["out.c"])
    subprocess.run(["cc", "-w", "-fsanitize=address", "out.c"], cwd=tmp_path, check=True)
    assert subprocess.run(["./a.out"], cwd=tmp_path, check=False).returncode == -14


def test_the_option_keeps_the_checks_of_memory(check):
    assert check(main(ENDING["a list"][0])).verdict == "proved"
    assert [finding.id for finding in check(main("list(ANY);")).findings] == ["leak"]


def test_a_loop_that_the_world_or_the_memory_must_keep_going_is_not_refuted(check):
    reads = "#include <stdio.h>\n" + main("while (getchar() != EOF);")
    fills = main(f"struct node *l = 0, *n; while ((n = list(1))) n->next = l, l = n; {FREE}")
    assert [check(text, seconds=2).verdict for text in (reads, fills)] == ["unknown", "unknown"]


def test_a_loop_that_needs_ever_higher_addresses_is_not_refuted(check):
    body = "for (char *p = malloc(1), *q; (long)(q = malloc(1)) > (long)p; p = q) free(p); exit(0);"
    result = check(main(body), seconds=1, malloc_never_fails=True)
    assert "nontermination" not in [finding.id for finding in result.findings]


@pytest.mark.parametrize(
    "callee",
    [
        r"/*@ terminates \false; assigns \nothing; */ void g(int x);",
        r"/*@ assigns \nothing; */ void g(int x) { /*@ loop variant x; */ while (x); }",
    ],
)
def test_a_call_by_contract_is_not_taken_to_end(callee, check):
    caller = r"/*@ assigns \nothing; */ void f(void) { g(1); }"
    assert check(f"{callee}\n{caller}", function="f").verdict != "proved"


def test_a_search_that_has_met_a_cycle_proves_nothing(check):
    assert check(main("while (rand() % 2);"), seconds=2, engine="bounded").verdict != "proved"


def test_only_sl_claims_termination(check):
    assert check(main("while (ANY);"), engine="forest").verdict == "unknown"


def test_a_function_of_a_library_is_proved_only_if_it_has_no_loop(check):
    result = check("int one(int x) { return x; } void spin(int x) { while (x == 1); }")
    assert {part.name: part.verdict for part in result.functions} == {"one": "proved", "spin": "unknown"}


@pytest.mark.parametrize(
    ("step", "verdict"), [("l = l->next;", "proved"), ("if (ANY) l = l->next;", "unknown")]
)
def test_terminates_is_proved_under_a_shape_contract(step, verdict, tmp_path):
    contract = r"/*@ requires \list(l, next); terminates \true; ensures \list(l, next); */"
    (tmp_path / "p.c").write_text(f"{HEAD}{contract} void walk(struct node *l) {{ while (l) {step} }}")
    options = Options(language="c", function="walk")
    assert check_program(read(str(tmp_path / "p.c"), options), options, Budget(30)).verdict == verdict


def test_the_separate_check_refuses_a_measure_that_some_transition_increases():
    x = Linear(((1, 1),), 0)
    down, up = [Transition(0, 0, [x], [x.shifted(step)], [x.times(-1)]) for step in (-1, 1)]
    ranking = Ranking(Budget(30))
    assert ranking._checked([down], {0: x}, True) == {0}
    assert ranking._checked([down, up], {0: x}, True) == set()
    with pytest.raises(Unranked):
        ranking.prove([down, up])


@pytest.mark.parametrize("first", range(0, 24, 8))
def test_no_verdict_on_a_random_loop_is_wrong(first, tmp_path):
    outcomes = [HARNESS["judge"](seed, tmp_path) for seed in range(first, first + 8)]
    assert not any(is_wrong for _, _, is_wrong in outcomes)


MARKING = """struct tree { struct tree *left, *right; int mark; };
/*@ requires \\tree(root, left, right);
    requires \\forall struct tree *a; a \\in \\nodes(root) ==> a->mark == 0;
    ensures \\tree(root, left, right); */
void visit(struct tree *root) {
    for (struct tree *at = root; at && !root->mark;) {
        if (at->left && !at->left->mark) at = at->left;
        else if (at->right && !at->right->mark) at = at->right;
        else at->mark = MARK, at = root;
    }
}
"""


@pytest.mark.parametrize(("mark", "verdict"), [(1, "proved"), (0, "refuted")])
def test_a_traversal_ends_because_it_marks_its_nodes(mark, verdict, tmp_path):
    (tmp_path / "a.c").write_text(MARKING)
    options = Options(check_termination=True, flags=(f"-DMARK={mark}",))
    assert check_program(read(str(tmp_path / "a.c"), options), options, Budget(300)).verdict == verdict
