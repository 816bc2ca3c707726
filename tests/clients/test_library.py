import re
import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check

DEQUE = Path(__file__).parents[2] / "examples/library/deque.c"
PATIENT = Options(timeout=120)


def with_fault(number, **settings):
    return check(DEQUE, PATIENT._replace(flags=(f"-DFAULT={number}",), **settings))


def verdicts(result):
    return {part.name: part.verdict for part in result.functions}


def test_a_sound_library_is_proved_with_its_invariant():
    result = check(DEQUE, PATIENT._replace(show_invariants=True))
    assert result.verdict == "proved", result
    assert len(result.functions) == 10
    assert any("count: n1 + 1" in case for case in result.invariants[0].cases)


def test_an_unchecked_allocation_is_refuted():
    result = with_fault(1)
    assert verdicts(result)["deque_push"] == "refuted"
    [client] = result.findings[0].notes
    assert re.fullmatch(r"client: v1 = deque_new\(\); deque_push\(v1, .*allocation 1 fails", client)


def test_misuse_needs_a_precondition_unless_the_interface_is_strict():
    result = with_fault(2)
    assert [name for name, verdict in verdicts(result).items() if verdict != "proved"] == ["deque_front"]
    assert result.findings[0].id == "needs-precondition"
    assert "it is proved under /*@ requires client: d->first != \\null; */" in result.findings[0].notes
    assert with_fault(2, strict_api=True).verdict == "refuted"


def test_the_function_that_breaks_the_invariant_is_blamed():
    result = with_fault(3)
    assert [name for name, verdict in verdicts(result).items() if verdict != "proved"] == ["deque_join"]
    assert result.findings[0].id == "invariant"
    assert any(assumption.endswith("not proved: deque_join") for assumption in result.assumptions)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("fault", [1, 3])
def test_the_client_fails_natively(fault, tmp_path):
    (tmp_path / "out.c").write_text(dict(with_fault(fault, reproducer="out.c").artefacts)["out.c"])
    subprocess.run(["cc", "-w", "-fsanitize=address", "out.c"], cwd=tmp_path, check=True)
    assert "Sanitizer" in subprocess.run(["./a.out"], cwd=tmp_path, capture_output=True, text=True).stderr


def test_a_growing_array_is_proved_and_one_bad_function_costs_only_itself():
    result = check(Path(__file__).with_name("vector.c"), PATIENT)
    assert [name for name, verdict in verdicts(result).items() if verdict != "proved"] == ["vector_dump"]


STACK = """
#include <stdlib.h>
struct node { struct node *next; void *data; };
struct stack { struct node *top; };
struct stack *stack_new(void) { return calloc(1, sizeof(struct stack)); }
void stack_push(struct stack *s, void *data) {
    struct node *n = malloc(sizeof *n);
    if (n) { n->data = data; n->next = s->top; s->top = n; }
}
void stack_drop_if(struct stack *s, int (*test)(void *)) {
    struct node *n = s->top;
    if (n && test(n->data)) s->top = n->next;
    else return;
    if (test(SECOND)) free(n);
}
void stack_free(struct stack *s) {
    while (s->top) { struct node *n = s->top; s->top = n->next; free(n); }
    free(s);
}
"""


@pytest.mark.parametrize(("second", "verdict"), [("n->data", "unknown"), ("NULL", "refuted")])
def test_a_callback_that_changes_its_answer_is_misuse(tmp_path, second, verdict):
    path = tmp_path / "stack.c"
    path.write_text(STACK.replace("SECOND", second))
    assert verdicts(check(path, PATIENT))["stack_drop_if"] == verdict


def test_no_access_is_proved_on_containers_that_stay_empty(tmp_path):
    text = Path(__file__).with_name("vector.c").read_text()
    (tmp_path / "vector.c").write_text(text.replace("v->length++;", 'v->length++; __asm__("cpuid");'))
    result = check(tmp_path / "vector.c", PATIENT)
    proved = {part.name: part.relies_on for part in result.functions if part.verdict == "proved"}
    assert proved == {"vector_new": (), "vector_free": ("vector_dump", "vector_insert")}


def test_code_that_only_an_unproved_call_leads_to_is_not_proved():
    result = check(Path(__file__).with_name("sealed.c"), PATIENT)
    assert [name for name, verdict in verdicts(result).items() if verdict != "proved"] == [
        "stack_seal",
        "stack_top",
    ]


def test_a_constructor_that_fails_the_second_time_is_not_proved(tmp_path):
    text = Path(__file__).with_name("vector.c").read_text()
    second_fails = "static int made; if (made++) *(int *)0 = 1; v->length = 0;"
    (tmp_path / "vector.c").write_text(text.replace("v->length = 0;", second_fails))
    assert verdicts(check(tmp_path / "vector.c", PATIENT))["vector_new"] == "unknown"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("void f(void) { int *p = malloc(4); free(p); free(p); }", "refuted"),
        ("void f(int n) { int *p = malloc(4); free(p); if (n) free(p); }", "unknown"),
        ("int *p; void f(void) { *p = 1; }", "unknown"),
        ("void f(void) { assert(0); }", "unknown"),
    ],
)
def test_a_function_with_no_input_cannot_be_misused(checked, text, verdict):
    assert checked(f"#include <assert.h>\n#include <stdlib.h>\n{text}").verdict == verdict


def test_a_callee_with_no_body_is_named_as_the_cause(checked):
    [part] = checked("int other(int *); int f(void) { int x; return other(&x); }").functions
    assert "no-body" in [check.cause for check in part.open] and "`other` has no body" in part.reason
