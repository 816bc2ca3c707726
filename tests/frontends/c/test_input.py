"""Bad input, input as people save it, and what is not modelled."""

import pytest

from heapwright import Options, check

FAULT = "#include <stdlib.h>\nint main(void) {\n\t/* é */ int *p = NULL; return *p;\n}\n"


def checked(tmp_path, content, options=None, name="input.c"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return check(path, options)


@pytest.mark.parametrize(
    "content",
    [FAULT, FAULT.replace("\n", "\r\n"), "\ufeff" + FAULT, FAULT.rstrip(), FAULT.encode("latin-1")],
    ids=["plain", "crlf", "bom", "no-final-newline", "latin-1"],
)
def test_every_way_of_saving_gives_the_same_place(tmp_path, content):
    [finding] = checked(tmp_path, content, name="my café.c").findings
    assert (finding.position.line, finding.position.column) == (3, 32)
    assert finding.message == "`*p` reads through a null pointer"


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("int main(void) {\n  return 0\n}", 2, "expected ';'"),
        ('\n#include "absent.h"\nint main(void) {}', 2, "give its folder with -I"),
        (b"\x7fELF\0\0", 1, "binary"),
        (FAULT.encode("utf-16"), 1, "UTF-16"),
        ("", 1, "is empty"),
        ("int main(int n) { return " + "(" * 5000 + "n" + ")" * 5000 + "; }", 1, "nesting"),
        ("int main(int n) { return n" + " + n" * 3000 + "; }", 1, "nesting"),
    ],
    ids=["syntax", "header", "binary", "utf-16", "empty", "brackets", "chain"],
)
def test_bad_input_is_rejected_with_its_place(tmp_path, content, line, cause):
    result = checked(tmp_path, content)
    assert result.verdict == "rejected"
    assert result.findings[0].position.line == line
    assert cause in result.findings[0].message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('__asm__("int3");', "inline assembly"),
        ("extern void elsewhere(void); elsewhere();", "`elsewhere` has no body"),
        (
            "double __VERIFIER_nondet_double(void); if (__VERIFIER_nondet_double() > 1) return *(int *)0;",
            "floating point on an input",
        ),
    ],
)
def test_what_is_not_modelled_is_never_skipped(tmp_path, body, cause):
    result = checked(tmp_path, f"int main(void) {{ {body} return 0; }}")
    assert result.verdict == "unknown"
    assert cause in result.reason
    assert checked(tmp_path, f"int main(void) {{ if (0) {{ {body} }} return 0; }}").verdict == "proved"


def test_overflow_is_no_fault_unless_it_is_checked(tmp_path):
    program = "int __VERIFIER_nondet_int(void);\nint main(void) { return __VERIFIER_nondet_int() + 1; }"
    assert checked(tmp_path, program).verdict == "proved"
    assert checked(tmp_path, program, Options(check_overflow=True)).findings[0].id == "arithmetic"


def test_a_freed_address_may_be_used_again(tmp_path):
    program = """#include <stdlib.h>
    int main(void) { int *a = malloc(4); free(a); int *b = malloc(4); if (a == b) free(b); free(b); }"""
    assert checked(tmp_path, program, Options(malloc_never_fails=True)).findings[0].id == "invalid-free"


def test_our_own_headers_stand_in_for_missing_ones(tmp_path):
    assert checked(tmp_path, FAULT, Options(flags=("-nostdlibinc",))).verdict == "refuted"


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("G valid-memtrack", "proved"),
        ("G valid-memcleanup", "refuted"),
        ("G ! call(stop())", "refuted"),
        ("F end", "proved"),
        ("G ! data-race", "rejected"),
    ],
)
def test_a_task_is_checked_for_its_properties(tmp_path, formula, verdict):
    (tmp_path / "p.prp").write_text(f"CHECK( init(main()), LTL({formula}) )\n")
    (tmp_path / "a.c").write_text(
        "#include <stdlib.h>\nvoid *g; void stop() {}\nint main() { g = malloc(1); stop(); }"
    )
    task = "input_files: a.c\nproperties:\n  - property_file: p.prp\noptions:\n  data_model: ILP32\n"
    assert checked(tmp_path, task, name="a.yml").verdict == verdict


def test_the_arguments_of_main_raise_no_false_alarm(tmp_path):
    result = checked(tmp_path, "int main(int argc, char **argv) { return argc > 1 ? argv[1][0] : 0; }")
    assert result.verdict == "proved"
