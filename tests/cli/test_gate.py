"""Baselines, `ignore` comments and the output for a project, as a maintainer meets them."""

import json
import shutil

import pytest

HEAD = "#include <stdlib.h>\n"
STACK = """#include <stdlib.h>
struct node { struct node *next; };
struct stack { struct node *top; };
struct stack *stack_new(void) { return calloc(1, sizeof(struct stack)); }
void stack_push(struct stack *s) {
    struct node *n = malloc(sizeof *n);
    if (n) { n->next = s->top; s->top = n; }
}
void stack_free(struct stack *s) {
    while (s->top) { struct node *n = s->top; s->top = n->next; free(n); }
    free(s);
}
"""
POP = """static struct node *second(struct stack *s) {
    return s->top->next;
}
void stack_pop(struct stack *s) { struct node *n = second(s); free(s->top); s->top = n; }
"""
OPEN = "void elsewhere(void);\nvoid calls(void) {\n    elsewhere();\n}\n"


def faulty(name):
    return f"void {name}(void) {{\n    char *p = malloc(1);\n    (void)p;\n    p = 0;\n}}\n"


def with_comment(text, line, comment):
    return text.replace(line, f"{line} // heapwright: {comment}")


def gate(shell, text, *options):
    """The exit code, and the lines of the findings that are shown."""
    shell.write("a.c", text)
    done = shell.run("check", "a.c", "--format", "json", *options)
    return done.returncode, [finding["line"] for finding in json.loads(done.stdout)["findings"]]


def baseline_of(shell, text):
    gate(shell, text, "--sarif", "old.sarif")
    return "--baseline", "old.sarif"


def test_an_old_finding_is_counted_and_not_shown_wherever_it_has_moved(shell):
    baseline = baseline_of(shell, HEAD + faulty("f"))
    shell.write("a.c", HEAD + "\n\n" + faulty("f").replace("    ", "\t"))
    done = shell.run("check", "a.c", *baseline, "--html", "a.html")
    assert done.returncode == 0 and "leak" not in done.stdout
    assert "accepted: 1 finding in the baseline" in done.stdout
    assert "accepted: 1 finding in the baseline" in (shell.folder / "a.html").read_text()
    result = shell.results("a.c", *baseline)["a.c"]
    assert (result["verdict"], result["findings"], result["in_baseline"]) == ("refuted", [], 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (faulty("g") + faulty("f"), (1, [5])),
        (faulty("f") + faulty("g"), (1, [10])),
        ("void f(void) {}\n" + faulty("g"), (1, [6])),
        (faulty("renamed"), (0, [])),
    ],
)
def test_a_copy_of_a_faulty_line_is_new(shell, text, expected):
    assert gate(shell, HEAD + text, *baseline_of(shell, HEAD + faulty("f"))) == expected


def test_a_new_fault_of_a_program_is_not_taken_for_the_one_that_it_hides(shell):
    baseline = baseline_of(shell, HEAD + faulty("f") + "int main(void) { f(); }")
    assert gate(shell, HEAD + faulty("f") + faulty("g") + "int main(void) { g(); f(); }", *baseline) == (
        1,
        [10],
    )


def test_a_new_need_of_a_precondition_fails_and_an_old_one_does_not(shell):
    assert gate(shell, STACK + POP, *baseline_of(shell, STACK), "--allow-unknown") == (1, [14])
    assert gate(shell, STACK + POP, *baseline_of(shell, STACK + POP)) == (0, [])


def test_only_what_is_newly_unknown_exits_3(shell):
    baseline = baseline_of(shell, OPEN)
    assert gate(shell, OPEN, *baseline) == (0, [])
    assert gate(shell, OPEN + "void more(void) { elsewhere(); }", *baseline) == (3, [])
    assert gate(shell, OPEN + "void more(void) { elsewhere(); }", *baseline, "--allow-unknown") == (0, [])
    program = OPEN + "int main(void) { calls(); }"
    assert gate(shell, program, *baseline) == (3, [])
    assert gate(shell, "/* A new first line. */\n" + program, *baseline_of(shell, program)) == (0, [])


def test_nothing_accepts_bad_input(shell):
    text = "int main(void) { return 0 } // heapwright: ignore[syntax] it is a draft"
    assert gate(shell, text, *baseline_of(shell, text)) == (2, [1])


def test_a_log_marks_what_is_accepted_and_is_the_next_baseline(shell):
    ignored = faulty("h").replace("p = 0;\n}", "p = 0; /* heapwright: ignore[leak] a demo */\n}")
    text = HEAD + faulty("f") + faulty("g") + ignored
    assert gate(shell, text, *baseline_of(shell, HEAD + faulty("f")), "--sarif", "new.sarif") == (1, [10])
    entries = json.loads((shell.folder / "new.sarif").read_text())["runs"][0]["results"]
    assert [(each["baselineState"], each["suppressions"]) for each in entries] == [
        ("unchanged", []),
        ("new", []),
        ("new", [{"kind": "inSource", "justification": "a demo"}]),
    ]
    assert gate(shell, text, "--baseline", "new.sarif") == (0, [])


def test_the_baseline_of_the_settings_holds_in_any_folder_and_checkout(shell):
    shell.write("one/src/a.c", HEAD + faulty("f"))
    shell.write("one/heapwright.toml", 'baseline = "ci/old.sarif"')
    top, shell.folder = shell.folder, shell.folder / "one"
    missing = shell.run("check", ".", "--sarif", "ci/old.sarif")
    assert missing.returncode == 2 and "--no-baseline --sarif ci/old.sarif" in missing.stderr
    assert shell.run("check", ".", "--no-baseline", "--sarif", "ci/old.sarif").returncode == 1
    shutil.move(top / "one", top / "two")
    for shell.folder, path in ((top, "two"), (top / "two", "."), (top / "two" / "src", "a.c")):
        assert shell.run("check", path).returncode == 0


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "old.sarif:1:1: error: the baseline is not JSON"),
        ("[]", "not a SARIF log of heapwright's"),
        (
            '{"runs": [{"tool": {"driver": {"name": "other"}}, "results": []}]}',
            "not a SARIF log of heapwright's",
        ),
        ('{"runs": [{"tool": {"driver": {"name": "heapwright"}}, "results": [{}]}]}', "damaged"),
    ],
)
def test_a_bad_baseline_stops_the_run(shell, text, complaint):
    shell.write("old.sarif", text)
    done = shell.run("check", "safe.c", "--baseline", "old.sarif")
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_may_have_been_saved_on_windows(shell, encoding):
    baseline, log = baseline_of(shell, HEAD + faulty("f")), shell.folder / "old.sarif"
    log.write_text(log.read_text(), encoding, newline="\r\n")
    assert gate(shell, (HEAD + faulty("f")).replace("\n", "\r\n"), *baseline) == (0, [])


def test_a_comment_accepts_its_finding_and_proves_nothing(shell):
    text = with_comment(STACK + POP, "return s->top->next;", "ignore[needs-precondition] callers test first")
    assert gate(shell, text) == (0, [])
    result = shell.results("a.c")["a.c"]
    assert result["verdict"] == result["functions"][-1]["verdict"] == "unknown"
    assert [(each["finding"]["line"], each["reason"]) for each in result["ignored"]] == [
        (14, "callers test first")
    ]
    assert gate(shell, text + OPEN) == (3, [])
    assert gate(shell, text + faulty("f")) == (1, [20])


def test_a_comment_accepts_a_clause_or_an_open_check(shell):
    contract = "/*@ requires n >= 0;\n    ensures 2 * \\result == n;\n*/\nint half(int n) { return n / 2; }\n"
    code, [line] = gate(shell, contract)
    assert code == 1
    assert gate(
        shell, with_comment(contract, contract.split("\n")[line - 1], "ignore[postcondition] odd")
    ) == (0, [])
    assert gate(shell, with_comment(OPEN, "    elsewhere();", "ignore[unknown] it is in assembly")) == (0, [])


@pytest.mark.parametrize(
    ("comment", "note"),
    [("ignore[assertion] a demo", "lacks `ignore[leak]`"), ("ignore[leak]", "reason")],
)
def test_a_comment_that_does_not_fit_says_why(shell, comment, note):
    shell.write("a.c", with_comment(HEAD + faulty("main"), "p = 0;", comment))
    done = shell.run("check", "a.c")
    assert done.returncode == 1 and note in done.stdout


def test_a_project_shows_its_findings_and_then_why_some_is_unknown(shell):
    shell.write("src/stack.c", STACK + POP)
    shell.write("src/open.c", OPEN + "void more(void) { elsewhere(); }")
    shell.write("src/fault.c", HEAD + faulty("f"))
    findings, summary = shell.run("check", "src").stdout.split("\n\n")
    assert "[leak]" in findings and "[needs-precondition]" in findings
    assert "open.c" not in findings and "proved   stack_new" not in findings + summary
    assert "commonest causes of unknown:\n    2  no-body\n       as in src/open.c:3:5: " in summary
    assert "\n    1  needs-precondition\n" in summary and "7 functions: 3 proved" in summary
    assert "proved   stack_new" in shell.run("check", "src", "--details").stdout


def test_a_result_that_the_clock_cut_short_is_not_cached(shell):
    arguments = ("endless.c", "twice.c", "--cache", "--timeout", "2", "--engine", "bounded")
    shell.run("check", *arguments)
    again = shell.results(*arguments)
    assert again["twice.c"]["cached"] and "cached" not in again["endless.c"]
    assert again["endless.c"]["is_cut_short"]


def test_a_reason_may_be_in_another_encoding(shell):
    text = with_comment(HEAD + faulty("f"), "p = 0;", "ignore[leak] für immer")
    (shell.folder / "a.c").write_text(text, "latin-1", newline="\r\n")
    done = shell.run("check", "a.c", "--format", "sarif")
    [entry] = json.loads(done.stdout)["runs"][0]["results"]
    assert done.returncode == 0 and entry["suppressions"][0]["justification"] == "f?r immer"


def test_a_watch_follows_its_baseline(shell):
    baseline, out = baseline_of(shell, HEAD + faulty("f")), shell.folder / "out"
    gate(shell, HEAD + faulty("f") + faulty("g"), "--sarif", "new.sarif")
    with out.open("w") as stream:
        shell.start("check", "a.c", "--watch", *baseline, stdout=stream)
    shell.wait_for(lambda: "1 finding in the baseline" in out.read_text())
    (shell.folder / "new.sarif").replace(shell.folder / "old.sarif")
    assert shell.wait_for(lambda: "2 findings in the baseline" in out.read_text())
