"""What a proof must not overlook: `calls`, unknown footprints, volatile objects and stray ghost code."""

import pytest

from heapwright import Options, check

TRUE = r"/*@ ensures \true; */"


@pytest.fixture
def checked(tmp_path):
    def run(text, other=""):
        (tmp_path / "input.c").write_text(text)
        (tmp_path / "other.c").write_text(other)
        link = (str(tmp_path / "other.c"),) if other else ()
        return check(tmp_path / "input.c", Options(timeout=300, link=link))

    return run


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("/*@ calls a; */ a();", "proved"),
        ("/*@ calls a; */ p();", "proved"),
        ("/*@ calls a; */ if (p()) return; q();", "proved"),
        ("/*@ calls a; */ n = p() & b();", "proved"),
        ("n = /*@ calls a; */ p();", "proved"),
        ("/*@ calls a; */ b();", "unknown"),
        ("/*@ calls a; */ b(); p();", "unknown"),
        ("/*@ calls a; */ n = 1;", "unknown"),
        ("/*@ calls a; */ { p(); q(); }", "unknown"),
        ("/*@ calls b; */ { /*@ calls a; */ p(); }", "unknown"),
        ("/*@ calls a; calls b; */ p();", "unknown"),
        ("b(); /*@ calls a; */", "unknown"),
    ],
)
def test_calls_speaks_of_its_whole_statement(checked, body, verdict):
    text = "static int a(void) { return 1; } static int b(void) { return 2; }\n"
    text += f"{TRUE} void f(int n) {{ int (*p)(void) = a, (*q)(void) = b; {body} }}"
    assert checked(text).verdict == verdict


@pytest.mark.parametrize(
    ("declaration", "use", "body", "is_proved"),
    [
        ("P{L}(void *p);", "P(p)", "*p = 1;", False),
        ("P(void *p);", "P(p)", "*p = 1;", False),
        ("P{L}(integer n);", "P(0)", "*p = 1;", False),
        (r"P{L}(void *p); axiom a{L}: P(\null);", "P(p)", "*p = 1;", False),
        ("P{L}(void *p);", "P(p)", "int n = *p; pure();", True),
        (r"P{L}(void *p) reads \nothing;", "P(p)", "*p = 1;", True),
        ("P(integer n);", "P(0)", "*p = 1;", True),
    ],
)
def test_a_predicate_of_which_nothing_is_said_may_read_all_memory(checked, declaration, use, body, is_proved):
    text = rf"""/*@ axiomatic A {{ predicate {declaration} }} */ /*@ assigns \nothing; */ void pure(void);
        /*@ requires \valid(p) && {use}; ensures {use}; */ void f(int *p) {{ {body} }}"""
    assert checked(text).verdict in (["proved"] if is_proved else ["failed", "unknown"])


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return v == v;", "unknown"),
        ("return *p == *p;", "unknown"),
        ("return s.a == s.a;", "unknown"),
        ("w = 1; return w++;", "unknown"),
        ("w = 1; return w |= 0;", "unknown"),
        ("return r == r;", "unknown"),
        ("struct s a = s, b = s; return a.a == b.a;", "unknown"),
        ("int n = v; return n == n;", "proved"),
        ("return s.b == s.b;", "proved"),
    ],
)
def test_each_read_of_a_volatile_object_gives_any_value(checked, body, verdict):
    text = rf"""extern volatile int v; volatile unsigned w; int *volatile r;
        struct s {{ volatile int a; int b; }} s;
        /*@ requires \valid(p); ensures \result == 1; */ int f(volatile int *p) {{ {body} }}"""
    assert checked(text).verdict == verdict


@pytest.mark.parametrize(
    ("text", "assumption"),
    [
        (r"volatile int v; /*@ ensures v == \old(v); */ void f(void) {}", "`volatile` object has the value"),
        (r"int g; /*@ ensures \initialized(&g); */ void f(void) {}", r"are `\initialized`"),
    ],
)
def test_what_a_proof_takes_for_granted_is_listed(checked, text, assumption):
    result = checked(text)
    assert result.verdict == "proved" and any(assumption in each for each in result.assumptions)


def test_memory_behind_a_global_pointer_is_not_taken_to_be_initialised(checked):
    text = r"int *g; /*@ requires \valid(g); ensures \initialized(g); */ void f(void) {}"
    assert checked(text).verdict in ("failed", "unknown")


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("int f(void) { unsigned /*@ ghost char */ n = 256; return n; }", ""),
        ("int f(void) { return (unsigned /*@ ghost char */) 256; }", ""),
        ("int f(unsigned /*@ ghost char */ n) { return n > 255; }", ""),
        ("int f(void) { int n = 1; n /*@ ghost */ = 0; return sizeof(long /*@ ghost double */) - 16; }", ""),
        ("int f(void); unsigned /*@ ghost char */ g(void); int f(void) { return 0; }", ""),
        (
            "int f(void); /*@ ghost extern int x; */ int f(void) { /*@ ghost x = 1; */ return 0; }",
            "int x;",
        ),
        ("int f(void); extern int x; int f(void) { x = 0; return x; }", "/*@ ghost int x; */"),
        (
            "int f(void); /*@ ghost extern int optind; */ int f(void) { /*@ ghost optind = 1; */ return 0; }",
            "",
        ),
    ],
)
def test_ghost_code_changes_no_real_type_or_variable(checked, text, other):
    result = checked(rf"/*@ ensures \result == 0; */ {text}", other)
    assert result.verdict == "unknown" and "ghost" in result.reason


def test_two_files_may_share_a_ghost(checked):
    text = "/*@ ghost extern int x; */ /*@ ensures x == 1; */ void f(void) { /*@ ghost x = 1; */ }"
    assert checked(text, "/*@ ghost int x; */").verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "is_proved"),
    [
        ("int a = n;", True),
        ("int a[2] = {n, n};", True),
        ("int a = n, *p = &a;", True),
        ("int a = n++;", False),
        ("int a[1] = {n++};", False),
        ("int a[1] = {g++};", False),
    ],
)
def test_a_declaration_does_not_assign_its_own_variables(checked, statement, is_proved):
    text = rf"unsigned g; /*@ requires n == 0; */ void f(int n) {{ /*@ assigns \nothing; */ {statement} }}"
    assert checked(text).verdict in (["proved"] if is_proved else ["failed", "refuted"])
