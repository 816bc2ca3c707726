"""Whole programs with contracts: their `main`, their other files, and what their proofs assume."""

import pytest

from heapwright import Options, check

PRELUDE = """#include <assert.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
void __VERIFIER_assume(int);
/*@ requires x < 100; assigns \\nothing; ensures \\result == x + 1; */
int next(int x) { return x + 1; }
"""


def checked(tmp_path, text, others=None, **options):
    for name, content in {"input.c": text, **(others or {})}.items():
        (tmp_path / name).write_text(content)
    link = tuple(str(tmp_path / name) for name in others or () if name.endswith(".c"))
    return check(tmp_path / "input.c", Options(timeout=600, link=link, **options))


@pytest.mark.parametrize(
    ("program", "verdict", "id"),
    [
        ("int main(void) { next(1); abort(); }", "failed", "vacuous"),
        (
            "int main(void) { int n = ANY; __VERIFIER_assume(n > 5 && n < 3); return next(n); }",
            "failed",
            "vacuous",
        ),
        ("int main(void) { free(malloc(1)); next(1); abort(); }", "failed", "vacuous"),
        ("int main(void) { for (;;) next(1); }", "proved", None),
        ("int main(void) { next(1); exit(0); }", "proved", None),
        (
            "int main(void) { int n = 0; for (int i = 0; i < 9; i++) n = next(n); assert(n == 9); }",
            "proved",
            None,
        ),
        (
            "static int f(int n) { return f(n) + 1; } int main(void) { return f(next(1)); }",
            "refuted",
            "stack-overflow",
        ),
        ("int main(void) { char a[9 << 20]; a[0] = 0; return next(a[0]); }", "refuted", "stack-overflow"),
        ("int main(void) { int n = ANY; next(1); assert(n < 1 || n + 1 > 0); }", "refuted", "arithmetic"),
        ("int main(void) { int *p; next(1); return ANY ? *p : 0; }", "refuted", "invalid-deref"),
        (
            "static void f(void) { assert(0); } int main(void) { atexit(f); return next(1); }",
            "refuted",
            "assertion",
        ),
        (
            "int g; __attribute__((constructor)) void f(void) { /*@ assert g; */ } int main() { free(0); }",
            "refuted",
            "assertion",
        ),
        (
            "int g = 1; /*@ ensures \\result == 1; */ int main(void) { free(malloc(1)); return g; }",
            "proved",
            None,
        ),
    ],
)
def test_main_is_checked_as_a_plain_one_is(tmp_path, program, verdict, id):
    result = checked(tmp_path, PRELUDE + program)
    assert (result.verdict, next((finding.id for finding in result.findings), None)) == (verdict, id)


@pytest.mark.parametrize(("body", "verdict"), [("n & 3", "proved"), ("9", "refuted")])
def test_a_body_in_another_file_must_meet_the_contract_of_its_prototype(tmp_path, body, verdict):
    text = """/*@ assigns \\nothing; ensures 0 <= \\result < 4; */ int pick(int seed);
              int table[4]; int main(void) { table[pick(1)] = 1; }"""
    result = checked(tmp_path, text, {"pick.c": f"int pick(int n) {{ return {body}; }}"})
    assert result.verdict == verdict
    assert not any("pick" in assumption for assumption in result.assumptions)


def test_a_header_that_two_files_include_is_read_once(tmp_path):
    header = "/*@ predicate small(integer n) = 0 <= n < 4; */ /*@ ensures small(\\result); */ int pick(void);"
    others = {"pick.h": header, "pick.c": '#include "pick.h"\nint pick(void) { return 3; }'}
    assert (
        checked(tmp_path, '#include "pick.h"\nint main(void) { return pick(); }', others).verdict == "proved"
    )


THEORY = """/*@ axiomatic A { logic integer f(integer x); axiom about_f: \\forall integer x; f(x) > 0; }
    axiomatic B { logic integer g(integer x); axiom about_g: \\forall integer x; g(x) > 0; } */
/*@ assigns \\nothing; ensures \\result == f(x); */ int outside(int x);
/*@ assigns \\nothing; */ void unused(void);
/*@ ensures \\result > 0; */ int positive(int x) { return outside(x); }
/*@ ensures \\result == 1; */ int admits(int x) { /*@ admit x == 1; */ return x; }
/*@ ensures \\result == x; */ int plain(int x) { return x; }
"""


def test_a_proof_lists_what_it_used_and_nothing_else(tmp_path):
    def assumed(function):
        return checked(tmp_path, THEORY, function=function).assumptions

    assert assumed("positive") == ("`outside` has no body, and keeps its contract", "the axioms about_f")
    assert [assumption.split(": ")[-1] for assumption in assumed("admits")] == ["`x == 1` is admitted"]
    assert assumed("plain") == ()


@pytest.mark.parametrize(
    ("text", "verdict", "cause"),
    [
        ("int f(int n /*@ assert n; */);\nint f(int n) { return n; }", "unknown", "inside a prototype"),
        (
            "int CHECK;\n#define CHECK /*@ assert \\false; */ CHECK\nvoid f(void) { CHECK; }",
            "unknown",
            "inside the macro `CHECK`",
        ),
        (
            '#define N 1\n#pragma push_macro("N")\n#undef N\n#pragma pop_macro("N")\n'
            "/*@ ensures N; */ void f(int n) {}",
            "unknown",
            "restored",
        ),
        ("void f(void) { /*@ for none: assert \\true; */ }", "rejected", "no behavior `none`"),
        (
            "/*@ behavior a: assumes n; behavior a: assumes !n; */ void f(int n) {}",
            "rejected",
            "a name of its own",
        ),
        ("/*@ decreases n; decreases -n; */ void f(int n) {}", "rejected", "another `decreases`"),
        (
            "enum { K }; /*@ logic integer K = 1; */ /*@ ensures K == 1; */ void f(void) {}",
            "rejected",
            "both a logic constant",
        ),
        (
            "/*@ ensures \\result == LATE; */ int f(void) { return 1; }\n#define LATE 1",
            "rejected",
            "`LATE` is not declared",
        ),
        (f"/*@ ensures 0 < {'n + ' * 3000} 1; */ void f(int n) {{}}", "rejected", "deeper than the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_an_annotation_with_no_one_meaning_is_never_dropped(tmp_path, text, verdict, cause):
    result = checked(tmp_path, text)
    assert result.verdict == verdict
    assert cause in " ".join([result.reason, *(finding.message for finding in result.findings)])


def test_a_header_that_is_a_template_is_unknown(tmp_path):
    text = "".join(
        f'#define NAME f{n}\n#define VALUE {n}\n#include "t.h"\n#undef NAME\n#undef VALUE\n' for n in (1, 2)
    )
    result = checked(
        tmp_path, text, {"t.h": "/*@ ensures \\result == 1; */ int NAME(void) { return VALUE; }"}
    )
    assert (result.verdict, "several times" in result.reason) == ("unknown", True)


@pytest.mark.parametrize(("flags", "verdict"), [((), "refuted"), (("-funsigned-char",), "proved")])
def test_char_is_that_of_the_file(tmp_path, flags, verdict):
    assert checked(tmp_path, "/*@ ensures (char)200 > 0; */ void f(void) {}", flags=flags).verdict == verdict
