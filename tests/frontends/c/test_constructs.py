"""Each construct of C in a program of one line.

A line of `constructs/*.txt` is a name, what is expected, a colon, declarations up to any `@`, and the body
of `main`. The programs that are proved also run natively, but for those that need Clang.
"""

import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright.forms.commands import Mark
from heapwright.forms.expressions import Bounded, Enclosing, Signed
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.project.jobs import Job, run_job

PRELUDE = """#include <assert.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
void *malloc(size_t), free(void *), *memset(void *, int, size_t), reach_error(void);
void *calloc(size_t, size_t), abort(void);
char *strcpy(char *, const char *);
int memcmp(const void *, const void *, size_t), __VERIFIER_nondet_int(void);
long __VERIFIER_nondet_long(void);
#define NEW(type) ((type *)calloc(1, sizeof(type)) ?: (abort(), (type *)0))
#define ANY __VERIFIER_nondet_int()
#define SPAN(first, last) [first ... last]
"""
NATIVE = "void reach_error(void) { __builtin_abort(); } int __VERIFIER_nondet_int(void) { return 2; }"


def table(name):
    lines = (Path(__file__).parent / f"constructs/{name}.txt").read_text().splitlines()
    heads, texts = zip(*(line.split(": ", 1) for line in lines), strict=True)
    return [(*head.partition(" ")[::2], text) for head, text in zip(heads, texts, strict=True)]


def cases(name):
    rows = table(name)
    return pytest.mark.parametrize(
        ("expected", "text"), [row[1:] for row in rows], ids=[row[0] for row in rows]
    )


def written(folder, text):
    before, _, body = text.rpartition("@")
    (folder / "input.c").write_text(f"{PRELUDE}{before}\nint main(void) {{\n{body}\nreturn 0;\n}}\n")
    return str(folder / "input.c")


def checked(folder, text, **options):
    return run_job(Job("check", written(folder, text), Options(timeout=120, jobs=1, **options)))


@cases("proved")
def test_correct_programs_are_proved(tmp_path, expected, text):
    result = checked(tmp_path, text)
    assert result.verdict == "proved", result


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("text", [pytest.param(t, id=n) for n, _, t in table("proved") if "clang" not in n])
def test_correct_programs_run_natively(tmp_path, text):
    subprocess.run(
        ["cc", "-w", "-pipe", written(tmp_path, f"{NATIVE} {text}" if "@" in text else f"{NATIVE} @ {text}")],
        cwd=tmp_path,
        check=True,
    )
    subprocess.run(["./a.out"], cwd=tmp_path, check=True)


@cases("refuted")
def test_faults_are_found(tmp_path, expected, text):
    result = checked(tmp_path, text)
    assert (result.verdict, [finding.id for finding in result.findings]) == ("refuted", [expected]), result


@cases("unknown")
def test_what_is_not_modelled_is_named_with_its_place(tmp_path, expected, text):
    result = checked(tmp_path, text)
    assert result.verdict == "unknown", result
    assert expected in result.reason and "input.c:" in result.reason


def test_variable_arguments_with_narrow_pointers(tmp_path):
    texts = [text for _, _, text in table("proved") if "va_list" in text]
    assert [checked(tmp_path, text, data_model="ILP32").verdict for text in texts] == ["proved"] * 2


def test_wrapping_is_assumed_only_where_it_is_asked_for_and_used(tmp_path):
    wrapping, harmless = "int x = ANY; if (x == INT_MAX) assert(x + 1 < 0);", "char c = ANY; return c + 1;"
    assert checked(tmp_path, wrapping).findings[0].id == "arithmetic"
    for text, is_listed in ((wrapping, True), (harmless, False)):
        result = checked(tmp_path, text, flags=("-fwrapv",))
        assert result.verdict == "proved"
        assert any("wraps" in assumption for assumption in result.assumptions) == is_listed


def test_a_product_may_be_fused_where_the_processor_can(tmp_path):
    text = "volatile double a = 0.1, b = 10, c = -1; assert(a * b + c == 0 && b * 1.5 == 15);"
    choices = [("-march=x86-64",), ("-march=haswell",)]
    found = [checked(tmp_path, text, flags=("--target=x86_64-linux-gnu", *f)).verdict for f in choices]
    assert found == ["proved", "unknown"]


def test_errno_is_read_before_or_after_a_call_beside_it(tmp_path):
    text = """#include <errno.h>
    long strtol(const char *, char **, int); @
    errno = 0; assert(errno + !strtol("99999999999999999999", 0, 10) == 0);"""
    assert checked(tmp_path, text).verdict == "refuted"


@pytest.mark.parametrize("end", ["if (x % 2 == 0) abort();", "__VERIFIER_assume(x % 2);"])
def test_a_proof_is_none_while_every_run_seems_cut_off(tmp_path, end):
    text = f"void __VERIFIER_assume(int); @ unsigned x = 0; while (ANY) x += 2; {end}"
    assert checked(tmp_path, text, engine="sl").verdict == "unknown"


@pytest.mark.parametrize(
    ("word", "used", "unused"),
    [
        ("volatile", "volatile int v; @ return v;", "volatile int v = 0; return v;"),
        ("labels", "void *p[] = {&&a, &&b}; goto *p[ANY & 1]; a: b:;", "void *p = &&a; goto *p; a:;"),
        ("__clang__", "#ifndef __clang__\nreach_error();\n#endif", ""),
    ],
)
def test_an_assumption_is_listed_only_where_it_counts(tmp_path, word, used, unused):
    listed = [word in " ".join(checked(tmp_path, text).assumptions) for text in (used, unused)]
    assert listed == [True, False]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("for (int i = 0;; i++) { if (ANY) i += 0; if (i > 2) abort(); }", "failed"),
        (
            "void f(void) { for (int i = 0;; i++) if (ANY, ANY ? i > 2 : i > 3) return; } @ f(); abort();",
            "failed",
        ),
        ("for (;;) if (ANY) abort();", "proved"),
        ("int on = ANY ? 1 : 0; for (;; on = !on) if (ANY) abort();", "proved"),
    ],
)
def test_only_a_true_cycle_is_a_run_that_is_not_cut_off(tmp_path, text, verdict):
    assert checked(tmp_path, text).verdict == verdict


def test_an_optimiser_may_find_a_constant(tmp_path):
    text = "int x = 1; assert(!__builtin_constant_p(x));"
    assert [checked(tmp_path, text, flags=(flag,)).verdict for flag in ("-O0", "-O2")] == [
        "proved",
        "unknown",
    ]


@pytest.mark.parametrize(
    "text",
    ["volatile int n = 40; 1 << n; reach_error();", "if (ANY) __builtin_unreachable();", "int n = -1, a[n];"],
)
def test_a_property_drops_no_undefined_run(tmp_path, text):
    (tmp_path / "reach.prp").write_text("CHECK( init(main()), LTL(G ! call(reach_error())) )")
    assert checked(tmp_path, text, property=str(tmp_path / "reach.prp")).verdict in ("refuted", "unknown")


def commands(folder, text):
    return read(written(folder, text), Options()).functions["main"].code


def forms(expression):
    return {type(expression)}.union(*map(forms, expression.operands()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s.a[ANY] = *s.a; ((struct s *)keep)->n = 0;", set()),
        ("keep = &s.n; keep = s.rest; keep = whole.a;", set()),
        ("keep = s.a; s = *(struct s *)keep;", {Bounded, Enclosing}),
        ("s.n++;", {Signed}),
    ],
)
def test_forms_that_few_engines_know_appear_only_where_needed(tmp_path, text, expected):
    before = "struct s { int a[2], n, rest[]; } s; struct { int a[2]; } whole; void *keep; @"
    found = set().union(
        *(forms(value) for command in commands(tmp_path, before + text) for value in command.reads())
    )
    assert found & {Bounded, Enclosing, Signed} == expected


@pytest.mark.parametrize(
    ("loop", "is_endless"),
    [
        ("for (;;) switch (ANY) { case 1: break; }", True),
        ("do if (ANY) return 0; while (2 > 1);", True),
        ("while (1) if (ANY) break;", False),
        ("while (ANY);", False),
    ],
)
def test_endless_loops_are_marked(tmp_path, loop, is_endless):
    assert [c.is_endless for c in commands(tmp_path, loop) if isinstance(c, Mark) and c.is_loop] == [
        is_endless
    ]
