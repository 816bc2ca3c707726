"""Each name ends in its verdict, and a comment marks the line and the id of each fault."""

import re
from functools import cache
from pathlib import Path

import pytest

from heapwright import Options, check

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).parents[4] / "examples" / "acsl"
VERDICTS = {"ok": "proved", "bad": "refuted", "weak": "failed", "unknown": "unknown"}
VCGEN = Options(engine="vcgen", timeout=300)
NAMES = ["arithmetic.c", "memory.c", "loops.c", "calls.c", "lemmas.c"]


@cache
def result_of(name):
    return check(PROGRAMS / name, VCGEN)


def notes_of(name, function):
    start = next(part.position.line for part in result_of(name).functions if part.name == function)
    nearest = min(result_of(name).findings, key=lambda finding: abs(finding.position.line - start))
    return " ".join(nearest.notes)


def checked(tmp_path, text, **options):
    (tmp_path / "input.c").write_text(text)
    return check(tmp_path / "input.c", VCGEN._replace(**options))


@pytest.mark.parametrize("name", NAMES)
def test_each_verdict(name):
    named = re.findall(rf"\b(\w+_({'|'.join(VERDICTS)}))\b", (PROGRAMS / name).read_text())
    verdicts = {part.name.removeprefix("lemma "): part.verdict for part in result_of(name).functions}
    assert verdicts == {function: VERDICTS[ending] for function, ending in named}


@pytest.mark.parametrize("name", NAMES[:-1])
def test_each_fault_is_traced_to_its_line(name):
    lines = enumerate((PROGRAMS / name).read_text().split("\n"), 1)
    marked = {(number, mark[1]) for number, line in lines if (mark := re.search(r"// ([a-z-]+)$", line))}
    replayed = [
        finding for finding in result_of(name).findings if finding.notes[:1] and "input:" in finding.notes[0]
    ]
    assert {(finding.position.line, finding.id) for finding in replayed} == marked


def test_a_counterexample_gives_its_input():
    assert notes_of("arithmetic.c", "needle_bad") == "input: x = 123457789"
    assert notes_of("arithmetic.c", "absolute_bad") == "input: x = -2147483648"
    assert notes_of("memory.c", "aliased_bad").endswith("q = p")


def test_a_failure_names_what_is_too_weak():
    assert "the invariant of the loop on line 32 is too weak" in notes_of("loops.c", "invariant_weak")
    assert "the contract of `next_ok` is too weak" in notes_of("calls.c", "callee_weak")
    assert "the contract of `at_most` may be too weak" in notes_of("calls.c", "bodiless_callee_weak")


def test_contradictory_assumptions_are_vacuous(tmp_path):
    assert sum(finding.id == "vacuous" for finding in result_of("calls.c").findings) == 2
    axioms = "/*@ axiomatic A { logic integer c; axiom a: c > 0; axiom b: c < 0; } */"
    result = checked(tmp_path, axioms + "/*@ ensures \\result == 1; */ int f(void) { return 0; }")
    assert (result.verdict, result.findings[0].id) == ("failed", "vacuous")


def test_verdicts_are_given_clause_by_clause(tmp_path):
    text = (
        "/*@ ensures low: \\result >= 0; ensures high: \\result < 5; */ int f(unsigned char c) { return c; }"
    )
    [function] = checked(tmp_path, text).functions
    assert {part.name: part.verdict for part in function.clauses} == {
        "ensures low": "proved",
        "ensures high": "refuted",
    }


def test_nothing_is_proved_on_the_strength_of_what_is_broken(tmp_path):
    text = """/*@ ensures one: \\result == 1; ensures positive: \\result > 0; */ int zero(void) { return 0; }
              /*@ ensures \\result == 1; */ int caller(void) { return zero(); }
              /*@ ensures \\result == 1; */ int asserts(int x) { /*@ assert x == 1; */ return x; }"""
    parts = checked(tmp_path, text).functions
    assert [part.verdict for part in parts] == ["refuted", "unknown", "refuted"]
    assert "proved" not in {clause.verdict for part in parts for clause in part.clauses}


def test_a_lemma_is_used_only_if_proved_or_assumed(tmp_path):
    text = """/*@ axiomatic A { logic integer f(integer x); } lemma positive: \\forall integer x; f(x) > 0; */
              /*@ ensures f(x) > \\result; */ int zero(int x) { return 0; }"""
    assert {part.verdict for part in checked(tmp_path, text).functions} == {"unknown"}
    assumed = checked(tmp_path, text, assume_lemmas=True)
    assert assumed.verdict == "proved"
    assert "the lemmas positive" in assumed.assumptions


def test_a_proof_lists_what_it_assumes():
    result = check(PROGRAMS / "calls.c", VCGEN._replace(function="by_contract_ok"))
    assert "`at_most` has no body, and keeps its contract" in result.assumptions
    result = check(PROGRAMS / "loops.c", VCGEN._replace(function="sum_ok"))
    assert "termination is not proved for sum_ok" in result.assumptions


def test_main_starts_with_initialised_globals(tmp_path):
    text = "const int g = 3; int h[99];\nint main(void) {\n//@ assert g + h[7] == VALUE;\nreturn 0; }"
    assert checked(tmp_path, text, flags=("-DVALUE=3",)).verdict == "proved"
    assert checked(tmp_path, text, flags=("-DVALUE=0",)).verdict == "refuted"


@pytest.mark.parametrize(
    ("name", "verdict"), [("search.c", "proved"), ("faulty.c", "refuted"), ("weak.c", "failed")]
)
def test_the_examples(name, verdict):
    assert check(EXAMPLES / name, Options(timeout=300)).verdict == verdict


@pytest.mark.parametrize("function", re.findall(r"(\w+_wrong)\(", (PROGRAMS / "unmodelled.c").read_text()))
def test_what_is_modelled_only_in_part_is_not_proved(function):
    result = check(PROGRAMS / "unmodelled.c", VCGEN._replace(function=function))
    assert result.verdict in ("unknown", "refuted") and not result.internal_error


def test_no_false_claim_about_casts_blocks_or_statements_is_proved():
    parts = result_of("false_claims.c").functions
    named = re.findall(r"\b(\w+_(?:ok|wrong))\(", (PROGRAMS / "false_claims.c").read_text())
    assert {part.name: part.verdict == "proved" for part in parts} == {n: n.endswith("_ok") for n in named}


def test_a_long_run_of_stores_is_proved(tmp_path):
    text = f"""/*@ requires \\valid(p) && \\valid(q) && \\separated(p, q); ensures *q == \\old(*q); */
        void f(int *p, int *q) {{ {"*p = 1; " * 150} }}"""
    assert checked(tmp_path, text).verdict == "proved"


@pytest.mark.parametrize(
    ("lowest", "highest", "holds"), [(-30, 60, True), (-29, 60, False), (-30, 59, False)]
)
def test_a_counter_is_bounded_where_branches_meet(tmp_path, lowest, highest, holds):
    steps = "".join(f"if (b{n}) c += 2; else c--;" for n in range(30))
    text = f"""/*@ ensures {lowest} <= \\result <= {highest}; */
        int f({", ".join(f"int b{n}" for n in range(30))}) {{ int c = 0; {steps} return c; }}"""
    assert checked(tmp_path, text).verdict == ("proved" if holds else "refuted")


def test_the_contract_of_main_is_not_used_for_a_later_call(tmp_path):
    text = """int g = 1;
        /*@ ensures \\result == 1; */ int main(void) { return g; }
        /*@ ensures \\result == 1; */ int again(void) { g = 2; return main(); }"""
    for engine in ("vcgen", "auto"):
        assert checked(tmp_path, text, engine=engine).verdict in ("unknown", "refuted")


def test_a_callee_that_is_wrong_only_for_null_serves_the_callers_that_pass_none(tmp_path):
    text = r"""/*@ requires p != \null ==> \valid(p); assigns *p; ensures *p == VALUE; */
        void set(int *p, int *unused) { *p = 1; }
        /*@ ensures \result == VALUE; */ int passes_one(void) { int x; set(&x, 0); return x; }
        /*@ requires p != \null ==> \valid(p); */ void passes_any(int *p) { set(p, p); }"""
    result = checked(tmp_path, text, flags=("-DVALUE=1",))
    assert [part.verdict for part in result.functions] == ["refuted", "proved", "unknown"]
    assert result.findings[0].notes[-1] == r"`set` is proved with `requires p != \null;`"
    assert "proved" not in [part.verdict for part in checked(tmp_path, text, flags=("-DVALUE=2",)).functions]


def test_a_clause_that_is_not_modelled_leaves_the_others_their_verdicts(tmp_path):
    text = r"""/*@ ensures real: \result < 0.5; ensures zero: \result == 0; */
        int f(void) { /*@ assert real: 0.5 > 0; */ return 0; }"""
    [function] = checked(tmp_path, text).functions
    verdicts = {part.name: part.verdict for part in function.clauses}
    assert verdicts == {"assert real": "unknown", "ensures real": "unknown", "ensures zero": "proved"}


@pytest.mark.parametrize(("test", "verdict"), [("i < n", "proved"), ("i <= n", "refuted")])
def test_a_loop_without_annotations_keeps_to_its_test(tmp_path, test, verdict):
    text = rf"""/*@ requires 0 <= n < 99 && \valid(a + (0 .. n - 1)) && \valid(b);
        requires \separated(b, a + (0 .. n - 1));
        ensures \result == n && *b == \old(*b); */
        int f(int *a, int n, int *b) {{ int i = 0; for (; {test}; i++) a[i] = 0; return i; }}"""
    assert checked(tmp_path, text).verdict == verdict


def test_a_guessed_footprint_is_an_assumption(tmp_path):
    text = """int g; /*@ axiomatic A { logic integer f{L}(integer x) READS; } */
        /*@ ensures f(0) == \\old(f(0)); */ void set(void) { g = 1; }"""
    hinted = text.replace("int g;", "int g; char c;").replace("READS", "; axiom a{L}: f(1) == c")
    assert "`f`, which has no `reads`" in " ".join(checked(tmp_path, hinted).assumptions)
    assert checked(tmp_path, text.replace("READS", "")).verdict == "failed"
    assert checked(tmp_path, text.replace("READS", "reads g")).verdict != "proved"


def test_a_recursive_definition_is_unfolded_for_small_numbers(tmp_path):
    text = r"""/*@ logic integer factorial(integer n) = n <= 0 ? 1 : n * factorial(n - 1); */
        /*@ requires 0 <= n <= LIMIT; ensures factorial(n) < 2147483648; */ void fits(int n) {}"""
    assert checked(tmp_path, text, flags=("-DLIMIT=12",)).verdict == "proved"
    assert checked(tmp_path, text, flags=("-DLIMIT=13",)).verdict == "refuted"


def test_a_copy_undoes_what_an_axiom_says_is_initialised(tmp_path):
    text = r"""struct n { int v; };
        /*@ axiomatic A { predicate P{L}(int *p); axiom a{L}: \forall int *p; P(p) <==> \initialized(p); } */
        /*@ requires \valid(p) && P(&p->v); ensures P(&p->v); */
        void f(struct n *p) { struct n q; *p = q; }"""
    assert checked(tmp_path, text).verdict in ("failed", "unknown")


@pytest.mark.parametrize(
    "caller",
    [
        r"/*@ requires \valid(p); */ void f(int *p) { drop(p); *p = 1; }",
        "int main(void) { int *p = malloc(4); if (p) { drop(p); *p = 1; free(p); } }",
        r"/*@ assigns \nothing; allocates \result; */ int *make(void); int main(void) { make(); }",
        r"""void a(void) {} void b(void) {}
            /*@ ensures \true; */ void f(void) {
                void (*g)(void) = a, (*h)(void) = b; /*@ calls b; */ g(); }""",
    ],
)
def test_no_engine_overlooks_allocates_frees_or_calls(tmp_path, caller):
    text = f"#include <stdlib.h>\n/*@ assigns \\nothing; frees p; */ void drop(int *p);\n{caller}"
    assert checked(tmp_path, text, engine="auto").verdict == "unknown"


@pytest.mark.parametrize(
    ("declarations", "reason"),
    [
        ("struct s { /*@ ghost int g; */ int a; };", "part of a real declaration"),
        ("enum { A, /*@ ghost G, */ B };", "part of a real declaration"),
        ("int a[] = {1, /*@ ghost 2, */ 3};", "part of a real declaration"),
        ("int x; /*@ ghost extern int x; */", "both as a ghost and as real"),
        ("/*@ ghost\n#define N 2\n*/", "a directive in ghost code"),
        (
            "#define NO(x) /*@ assert !x; */\n#define APPLY(m) m(1)\nvoid g(void) { NO(0); APPLY(NO); }",
            "inside the macro `NO`",
        ),
    ],
)
def test_what_changes_the_real_program_or_is_not_seen_costs_the_file(tmp_path, declarations, reason):
    result = checked(tmp_path, declarations + "\n/*@ ensures \\true; */ void f(void) {}")
    assert result.verdict == "unknown" and reason in result.reason


@pytest.mark.parametrize(
    "meaning", [r"; axiom a{L}: \forall void *p; P(p) <==> *(char *)p == 0", " reads ((char *)p)[0 .. 3]"]
)
def test_a_cast_in_an_axiom_or_a_footprint_counts(tmp_path, meaning):
    text = f"/*@ axiomatic A {{ predicate P{{L}}(void *p){meaning}; }} */"
    text += r"/*@ requires \valid(p) && P(p); ensures P(p); */ void f(int *p) { *p = -1; }"
    assert checked(tmp_path, text).verdict == "unknown"


@pytest.mark.parametrize(
    "step",
    [
        "never(x);",
        "/*@ ghost /@ loop variant 0.5; @/ while (x) {} */",
        "/*@ ghost /@ for any: loop variant 1; @/ while (x) {} */",
    ],
)
def test_no_clause_is_proved_behind_a_call_or_a_ghost_loop_that_is_in_doubt(tmp_path, step):
    text = rf"""/*@ requires x < 0.5; assigns \nothing; ensures x == 0; */ void never(unsigned x);
        /*@ behavior any: ensures zero: x == 0; */ void f(unsigned x) {{ {step} }}"""
    [function] = checked(tmp_path, text).functions
    assert [part.verdict for part in function.clauses if "zero" in part.name] == ["unknown"]
