"""What a legitimate client passes follows from the code, and from no name or order."""

import random
import re
from pathlib import Path

import pytest

QUEUE = Path(__file__).with_name("queue.c").read_text()
VECTOR = Path(__file__).with_name("integers.c").read_text()
DANGLING = QUEUE.replace("    q->tail = NULL;\n", "")


def test_a_clear_that_leaves_a_pointer_dangling_is_no_destructor(unproved):
    assert unproved(QUEUE) == {}
    assert list(unproved(DANGLING)) == ["queue_clear"]


def disguised(text, seed):
    """With other names, and its fields and functions in another order; and the new name of each old one."""
    draw = random.Random(seed)
    text = re.sub(
        r"(?m)^(struct \w+ \{)(.*); \};$",
        lambda found: f"{found[1]}{';'.join(draw.sample(fields := found[2].split(';'), len(fields)))}; }};",
        text,
    )
    items = re.split(r"(?m)^(?=\w)", text)
    functions = [item for item in items if "(" in item]
    text = "".join([item for item in items if "(" not in item] + draw.sample(functions, len(functions)))
    kept = "include stdlib h struct int unsigned void return if else while sizeof NULL"
    kept += " calloc malloc realloc free"
    words = sorted(set(re.findall(r"\b[A-Za-z_]\w*", text)) - set(kept.split()))
    misleading = ["destroy", "init", "fini", "clear", "new", "next", "size", "iter"]
    names = {word: f"{draw.choice(misleading)}_{n}" for n, word in enumerate(draw.sample(words, len(words)))}
    return re.sub(r"\b[A-Za-z_]\w*", lambda word: names.get(word[0], word[0]), text), names


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("text", [QUEUE, DANGLING, VECTOR], ids=["queue", "dangling", "vector"])
def test_names_and_order_change_no_verdict(checked, text, seed):
    other, names = disguised(text, seed)
    expected = {names[part.name]: part.verdict for part in checked(text).functions}
    assert {part.name: part.verdict for part in checked(other, "other.c").functions} == expected


COUNT = "int any(const char *p, int n) { int c = 0; for (int i = 0; i < n; i++) c |= p[i]; return c; }"
SKIP = """
const char *skip(const char *s) {
    while (*s && *s != '"') s += 1 + (*s == '\\\\'%s);
    return s;
}
"""


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (COUNT, "proved"),
        (SKIP % " && s[1]", "proved"),
        (SKIP % "", "refuted"),
        ("int get(int *p) { return p ? *p : 0; }", "proved"),
        ("int get(int *p) { int v = *p; return p ? v : 0; }", "unknown"),
    ],
    ids=["buffer", "string", "escape at the end", "optional", "tested too late"],
)
def test_buffers_strings_and_optional_arguments(checked, text, verdict):
    assert checked(text).verdict == verdict


def test_a_header_is_a_library(checked):
    header = re.sub(r"(?m)^(?=(struct \w+ \*|int |void )\w+\()", "static inline ", QUEUE)
    result = checked(header, "queue.h")
    assert (result.verdict, len(result.functions)) == ("proved", 5)


GLOBAL_STACK = """
static int items[8], top;
int push(int item) { if (top >= LIMIT) return 0; items[top++] = item; return 1; }
int pop(void) { return top ? items[--top] : 0; }
"""


def test_globals_have_an_invariant(unproved):
    assert unproved(GLOBAL_STACK.replace("LIMIT", "8")) == {}
    assert "push" in unproved(GLOBAL_STACK.replace("LIMIT", "9"))


def test_an_awkward_signature_costs_that_function_alone(unproved):
    awkward = "#include <stdarg.h>\nint first(va_list list) { return *va_arg(list, int *); }\n"
    assert unproved(QUEUE + awkward) == {"first": "unknown"}


def test_the_contracts_of_a_linked_file_are_left_to_its_own_result(checked, tmp_path):
    other = tmp_path / "other.c"
    other.write_text("/*@ assigns \\nothing; ensures \\result == 1; */ int one(void) { return 1; }")
    paths = (str(other), str(tmp_path / "library.c"))
    result = checked("int one(void); int two(void) { return 2 * one(); }", link=paths)
    assert [(part.name, part.verdict) for part in result.functions] == [("two", "proved")]


def test_a_list_that_is_built_on_null_needs_no_guess(unproved):
    text = """
    #include <stdlib.h>
    struct node { struct node *next; };
    struct node *push(struct node *list) {
        struct node *node = malloc(sizeof *node);
        if (!node) return list;
        node->next = list;
        return node;
    }
    void release(struct node *list) { while (list) { struct node *n = list->next; free(list); list = n; } }
    """
    assert unproved(text) == {}
