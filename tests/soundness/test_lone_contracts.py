"""Contracts that are each alone in a file, as others would bring in the globals and types at stake."""

import pytest

from heapwright import Options, check
from heapwright.engines.vcgen.c.verifier import Verifier

CASES = {
    "constant that only a contract names": (
        "refuted",
        r"const int limit = 10; /*@ ensures \result == limit; */ int f(void) { return 0; }",
    ),
    "global that only a callee's contract names": (
        "refuted",
        "int g = 3; /*@ requires g == 0; */ void e(void) {} int main(void) { e(); }",
    ),
    "global behind a constant pointer": (
        "needs-precondition",
        r"""int g; int *const to = &g;
        /*@ requires \valid(c); ensures \result == 0; */ int f(char *c) { *to = 0; *c = 1; return *to; }""",
    ),
    "bytes that only a callee writes": (
        "needs-precondition",
        r"""/*@ requires \valid(c); assigns *c; */ void g(char *c); char *text; int x;
        /*@ requires \valid(text); ensures \result == 0; */ int f(void) { x = 0; g(text); return x; }""",
    ),
    "bytes that only memset writes": (
        "needs-precondition",
        r"""#include <string.h>
        short cells[200]; struct big { char a[100]; };
        /*@ requires \valid(b); ensures \result == 0; */
        int f(struct big *b) { cells[0] = 0; memset(b, 1, sizeof *b); return cells[0]; }""",
    ),
    "wide number that a callee writes": (
        "needs-precondition",
        r"""/*@ requires \valid(b); assigns *b; */ void g(long double *b);
        /*@ requires \valid(a) && \valid(b); ensures *a == 0; */
        void f(int *a, long double *b) { *a = 0; g(b); }""",
    ),
    "admitted validity": (
        "needs-precondition",
        r"""char *text; int x; /*@ ensures \result == 0; */
        int f(void) { /*@ admit \valid(text); */ x = 0; *text = 1; return x; }""",
    ),
    "step from a member to the next": (
        "needs-precondition",
        r"""struct s { int a; short b; }; /*@ ensures \result == 1; */
        int f(void) { struct s v = {1, 1}; int *q = &v.a; q[1] = 0; return v.b; }""",
    ),
    "step from a member in a callee": (
        "needs-precondition",
        r"""struct s { int a; short b; }; /*@ requires \valid(q + (0 .. 1)); assigns q[1]; */ void g(int *q);
        /*@ requires \valid(v); ensures v->b == \old(v->b); */ void f(struct s *v) { g(&v->a); }""",
    ),
    "member that a callee stays in": (
        "proved",
        r"""struct s { int a; short b; }; /*@ requires \valid(q); assigns *q; */ void g(int *q);
        /*@ requires \valid(v); ensures v->b == \old(v->b); */ void f(struct s *v) { g(&v->a); }""",
    ),
    "array member that a callee finds in memory": (
        "refuted",
        r"""struct s { char a[4], b[4]; }; struct h { char *p; };
        /*@ requires \valid(h) && \valid(h->p + (0 .. 5)) && \separated(h, h->p + (0 .. 5));
            assigns h->p[5]; */
        void g(struct h *h) { h->p[5] = 0; }
        /*@ assigns \nothing; */ void f(void) { struct s s; struct h h; h.p = s.a; g(&h); }""",
    ),
    "dead local that a callee stored": (
        "failed",
        """int *g; static void set(int *v) { g = v; }
        /*@ ensures *g == 1; */ void f(void) { int x = 1; set(&x); }""",
    ),
    "empty range at NULL": (
        "refuted",
        r"""#include <string.h>
        /*@ requires \valid(a + (0 .. n - 1)); */ void f(char *a, unsigned n) { memset(a, 0, n); }""",
    ),
    "unlisted variable that nothing reads": (
        "failed",
        """/*@ requires n >= 0; */ void f(int n) {
        int x = 0; /*@ loop assigns i; */ for (int i = 0; i < n; i++) x = 1; }""",
    ),
    "unlisted variable of the body": (
        "proved",
        """/*@ requires n >= 0; */ void f(int n) {
        /*@ loop assigns i; */ for (int i = 0; i < n; i++) { int x = i; if (x) { x = 0; break; } } }""",
    ),
    "standard input": (
        "proved",
        "#include <stdio.h>\n/*@ ensures -1 <= \\result < 256; */ int f(void) { return getchar(); }",
    ),
    "environment": (
        "proved",
        '#include <stdlib.h>\n/*@ requires \\true; */ int f(void) { return !getenv("A"); }',
    ),
    "handlers of exit": (
        "proved",
        "#include <stdlib.h>\n/*@ requires \\true; */ void f(int x) { quick_exit(x); }",
    ),
    "buffer of the library": (
        "unknown",
        "#include <time.h>\n/*@ assigns \\nothing; */ void f(void) { time_t t = 0; gmtime(&t); }",
    ),
    "stream after a callee with no body": (
        "proved",
        "#include <stdio.h>\n/*@ ensures \\true; */ void g(void); int main(void) { g(); return getchar(); }",
    ),
    "bit-field": (
        "unknown",
        r"""struct s { unsigned a : 3; int b; };
        /*@ requires \valid(p) && p->a != 0; ensures \result != 0; */ int f(struct s *p) { return p->a; }""",
    ),
    "enumerator among the parameters": (
        "refuted",
        r"enum { N = 1 }; /*@ ensures \result == N; */ int f(enum { N = 2 } e) { return 1; }",
    ),
    "enumerator among the parameters, in the body": (
        "refuted",
        r"enum { N = 1 }; /*@ ensures \true; */ void f(enum { N = 2 } e) { /*@ assert N == 1; */ }",
    ),
    "macro that names another": (
        "proved",
        "#define G(x) ((x) + 1)\n#define F G\n/*@ ensures \\result == F(0); */ int f(void) { return 1; }",
    ),
    "prototype with a label": (
        "unknown",
        """/*@ requires x > 0; */ int g(int x) __asm__("h");
        int h(int x) { return x; } int main(void) { return g(0); }""",
    ),
    "alias": (
        "unknown",
        r"""int h(int x) { return x; }
        /*@ ensures \result == 1; */ int g(int x) __attribute__((alias("h")));""",
    ),
}


def checked(tmp_path, text, **options):
    (tmp_path / "input.c").write_text(text)
    return check(tmp_path / "input.c", Options(timeout=900, **options))


@pytest.mark.parametrize("name", CASES)
def test_each_verdict(tmp_path, name):
    expected, text = CASES[name]
    result = checked(tmp_path, text)
    found = result.findings[0].id if result.verdict == "unknown" and result.findings else result.verdict
    assert (found, result.internal_error) == (expected, False), result


def test_a_contract_in_a_header_under_isystem_counts(tmp_path):
    (tmp_path / "api.h").write_text(r"/*@ ensures \result > 0; */ int f(void);")
    text = "#include <api.h>\nint f(void) { return 0; }"
    assert checked(tmp_path, text, flags=("-isystem", str(tmp_path))).verdict == "refuted"


def test_an_annotation_that_is_not_modelled_costs_only_its_function_and_callers(tmp_path):
    text = r"""/*@ requires \dangling(p); assigns \nothing; */ void missing(int *p);
    /*@ ensures \true; */ void caller(void) { int x; missing(&x); }
    /*@ ensures \true; */ void inside(int *p) { /*@ assert \dangling(p); */ }
    /*@ ensures \result == 1; */ int other(void) { return 1; }"""
    result = checked(tmp_path, text)
    assert [part.name for part in result.functions if part.verdict != "unknown"] == ["other"]
    assert result.verdict == "unknown" and "`\\dangling`" in result.reason


def test_a_search_that_can_build_no_input_ends_by_itself(tmp_path):
    text = r"""#include <string.h>
    /*@ requires \valid(s + (0 .. n)) && s[n] == 0 && 0 <= n; */
    size_t f(char *s, int n) { return strlen(s); }"""
    result = checked(tmp_path, text)
    assert result.verdict == "unknown" and "time limit" not in result.reason


def test_a_step_of_the_library_that_vcgen_lacks_is_shown_at_its_call(tmp_path):
    text = "#include <string.h>\n/*@ requires \\valid(s); */\nint f(char *s) { return strlen(s); }"
    result = checked(tmp_path, text, engine="vcgen")
    assert result.verdict == "unknown" and "input.c:3:" in result.reason


def test_an_internal_error_in_vcgen_lets_the_other_engines_try(tmp_path, monkeypatch):
    monkeypatch.delenv("HEAPWRIGHT_DEBUG", raising=False)
    monkeypatch.setattr(Verifier, "function", lambda *_: 1 // 0)
    text = r"/*@ requires 0 <= x < 3; ensures \result == x; */ int f(int x) { return x; }"
    settled, alone = checked(tmp_path, text), checked(tmp_path, text, engine="vcgen")
    assert (settled.verdict, settled.internal_error) == ("proved", False)
    assert (alone.verdict, alone.internal_error) == ("unknown", True)
