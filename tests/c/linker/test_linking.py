"""Files are linked as a linker would. What is proved runs clean natively, and what is refuted does not."""

import pytest

from heapwright.frontends.c.outline import links
from heapwright.frontends.c.symbols import outline_of
from heapwright.frontends.c.unit import Unit, compiler_flags

WEAK = "__attribute__((weak))"
TRAIL = "int t; void s(int d) { t = t * 10 + d; }"

SAFE = {
    "weak alone": f"{WEAK} int f(void) {{ return 1; }} int main(void) {{ assert(f() == 1); }}",
    "strong beats weak": f"{WEAK} int f(void) {{ return 1; }} {WEAK} int v = 1;"
    "int main(void) { assert(f() + v == 4); } --- int f(void) { return 2; } int v = 2;",
    "weak loses in its own file": "int g(void); int f(void) { return 2; } int main(void) "
    "{ assert(g() == 2); }"
    f"--- int f(void) {WEAK}; int f(void) {{ return 1; }} int g(void) {{ return f(); }}",
    "pragma weak": "#pragma weak f\nint f(void) { return 1; } int main(void) { assert(f() == 2); }"
    "--- int f(void) { return 2; }",
    "weak undefined": f"void f(void) {WEAK}; extern int v {WEAK}; int main(void) {{ assert(!f && !&v); }}",
    "weak in the library": f"int atoi(const char *) {WEAK}; int main(void) {{ assert(atoi); }}",
    "weakref": 'static int r(void) __attribute__((weakref("f"))); static int n(void) '
    '__attribute__((weakref("no")));'
    "int main(void) { assert(r() == 2 && !n); } --- int f(void) { return 2; }",
    "common": "flags: -fcommon\nint v, a[1]; void set(void); int main(void) { set(); assert(v == 3); }"
    "--- int v, a[1]; void set(void) { v = 3; }",
    "common and initialised": "int v __attribute__((common)); int main(void) { assert(v == 3); } "
    "--- int v = 3;",
    "tentative": "int v; int v; int v = 2; int a[]; int main(void) { assert(v == 2); }",
    "statics": "static int v = 1; static int f(void) { return v; } int g(void);"
    "int main(void) { assert(f() + g() == 3); } --- static int v = 2; static int f(void) { return v; }"
    "int g(void) { return f(); }",
    "static and external": "static int v = 1; int g(void); int main(void) { assert(g() == 2 * v); }"
    "--- extern int v; int g(void) { return v; } --- int v = 2;",
    "block-scope extern": "int main(void) { int v = 1; { extern int v; int f(void); assert(v == f()); } }"
    "--- int v = 2; int f(void) { return 2; }",
    "aliases": 'int f(void) { return 2; } int g(void) __attribute__((alias("f"))); extern int w; '
    "extern int v;"
    "int main(void) { w = g(); assert(v == 2 && f == g); } --- int v; "
    'extern int w __attribute__((alias("v")));',
    "pragma alias": "int f(void) { return 2; }\n#pragma weak g = f\nint g(void); int main(void) "
    "{ assert(g() == 2); }",
    "labels": 'int f(void) __asm__("g"); extern int v __asm__("w"); int main(void) { assert(f() == v); }'
    '--- int h(void) __asm__("g"); int h(void) { return 2; } int w = 2; int f(void) { return 1; }',
    "label of a library function": 'int mine(int) __asm__("abs"); int main(void) { assert(mine(-2) == 2); }',
    "redefine_extname": "#pragma redefine_extname f g\nint f(void); int main(void) { assert(f() == 2); }"
    "--- int f(void) { return 1; } int g(void) { return 2; }",
    "inline": "inline int f(void) { return 2; } int main(void) { assert(f() == 2); }"
    "--- inline int f(void) { return 2; } extern int f(void);",
    "gnu89 inline": "flags: -fgnu89-inline\nint f(void); int main(void) { assert(f() == 2); }"
    "--- inline int f(void) { return 2; } --- extern inline int f(void) { return 3; }",
    "priorities": f"{TRAIL} __attribute__((constructor)) void c(void) {{ s(3); }}"
    "[[gnu::constructor(100 + 200)]] void b(void) { s(2); } int main(void) { assert(t == 123); }"
    "--- void s(int); __attribute__((constructor(101))) static void a(void) { s(1); }",
    "destructors": f"{TRAIL} int atexit(void (*)(void)); void h(void) {{ s(2); }}"
    "__attribute__((destructor)) void a(void) { s(3); }"
    "__attribute__((destructor(101))) void b(void) { assert(t == 123); } int main(void) { atexit(h); s(1); }",
    "_exit": "void _exit(int); __attribute__((destructor)) void d(void) { assert(0); } int main(void) "
    "{ _exit(0); }",
    "main calls itself": "int n; __attribute__((destructor)) void d(void) { assert(n == 3); }"
    "int main(void) { if (!n++) { main(); n++; } }",
    "incomplete declarations": "extern int a[]; struct s; extern struct s v; int get(struct s *);"
    "int main(void) { assert(a[1] == get(&v)); } --- int a[2] = {1, 2}; struct s { int x; } v = {2};"
    "int get(struct s *p) { return p->x; }",
    "no prototype": "flags: -std=gnu99\nint f(); int main(void) { assert(f('a', 2.0f, 0) == 'a'); }"
    "--- int f(c, x, p) char c; float x; char *p; { return p ? 0 : c; }",
    "main behind ifdef": "int f(void); int main(void) { return f(); }"
    "--- int f(void) { return 0; }\n#ifdef TEST\nint main(void) { return f(); }\n#endif",
    "definition by macro": "int atoi(const char *); int main(void) { char t[] = {0}; "
    "int (*volatile f)(const char *)"
    " = atoi; assert(f(t) == 7); } ---\n#define D(n) int a##n(const char *s) { return 7; }\nD(toi)",
    "main ends without return": "int calls; int main(void) { if (!calls++) assert(main() == 0); }",
    "aligned": "_Alignas(64) char v; int main(void) { assert((unsigned long)&v % 64 == 0); }",
}
FAULTY = {
    "strong": f"{WEAK} int f(void) {{ return 0; }} int main(void) {{ return f(); }} --- int *p; "
    f"int f(void) {{ return *p; }}",
    "call of a weak null": f"void f(void) {WEAK}; int main(void) {{ f(); }}",
    "weak on a later declaration": f"void f(void); int main(void) {{ f(); }} void f(void) {WEAK};",
    "unreferenced constructor": "int main(void) {} --- __attribute__((constructor)) static void c(void) "
    "{ assert(0); }",
    "constructor by a macro": "#define A(a, b) __attribute__((__##a##b##__))\nA(constr, uctor) void c(void);"
    "void c(void) { assert(0); } int main(void) {}",
    "destructor": "int main(void) {} --- [[gnu::destructor]] static void d(void) { assert(0); }",
    "destructor at exit": "__attribute__((destructor)) void d(void) { assert(0); } void f(void) { exit(0); }"
    "int main(void) { f(); }",
    "own library function": "int rand(void); int main(void) { rand(); } --- int rand(void) "
    "/* ours */ { assert(0); }",
    "array as pointer": "extern char *name; int main(void) { return name[0]; } "
    '--- char name[16] = "heapwright";',
}
UNKNOWN = {
    "defined twice": "int f(void) { return 0; } int main(void) { return f(); } --- int f(void) { return 1; }",
    "`v` is defined twice": "int v; int main(void) { return v; } --- int v;",
    "weakly twice": f"int f(void); int main(void) {{ f(); }} --- {WEAK} int f(void) {{ return 0; }}"
    f"--- {WEAK} int f(void) {{ return 1; }}",
    "declared as `float`": "extern float v; int main(void) { v = 0; } --- int v;",
    "declared as `int[2]`": "extern int a[2]; int main(void) { return a[0]; } --- int a[4];",
    "declared as `struct s`": "extern struct s { int a; char b; } v; int main(void) { return v.a; }"
    "--- struct s { char b; int a; } v;",
    "defined as a variable": "int f(void); int main(void) { return f(); } --- int f;",
    "defined as a function": "extern int f; int main(void) { return f; } --- int f(void) { return 0; }",
    "but takes `double`": "int f(); int main(void) { return f(1); } --- int f(double x) { return 0; }",
    "but takes `char *`": "int f(int); int main(int n) { return f(n); } --- int f(char *p) { return 0; }",
    "but returns `char *`": "int f(void); int main(void) { return f(); } --- char *f(void) { return 0; }",
    "but returns `int`": "long f(void); long (*p)(void) = f; int main(void) { p(); } --- int f(void) "
    "{ return 0; }",
    "but takes `char`": "int f(int); int main(int n) { return f(n); } --- int f(char c) { return c; }",
    "to return `_Bool`": "_Bool f(void); int main(void) { return f(); } --- int f(void) { return 2; }",
    "address": 'char *f(void); int main(void) { assert(f() == "a"); } --- char *f(void) { return "a"; }',
    "too few arguments": "int f(); int main(void) { return f(); } --- int f(int n) { return 0; }",
    "`strdup` is declared to return `int`": 'int strdup(const char *); int main(void) { strdup(""); }',
    "calling convention": "flags: -m32\n[[gnu::stdcall]] void f(int); int main(void) { f(1); } "
    "--- void f(int n) {}",
    "`...`": "int f(int, int); int main(void) { return f(1, 2); } --- int f(int n, ...) { return 0; }",
    "does not parse": "int rand(void); int main(void) { rand(); } --- int rand(void) { return nothing; }",
    "which does not parse": f"{WEAK} void f(void) {{}} int main(void) {{ f(); }} "
    f"--- EXPORT result f(void) {{ g(); }}",
    "declared `const`": "extern const int v; int main(void) { return v; } --- int v;",
    "`v` is not defined": "extern int v; int main(void) { return v; } --- static int v;",
    "`trap` has no body": "void trap(int); int main(void) { trap(2); }",
    "from a destructor": "__attribute__((destructor)) void d(void) { exit(0); } int main(void) {}",
}


@pytest.mark.parametrize("name", SAFE)
def test_safe(build, name):
    result = build(SAFE[name]).result()
    assert result.verdict == "proved", result


@pytest.mark.parametrize("name", FAULTY)
def test_faulty(build, name):
    result = build(FAULTY[name]).result()
    assert result.verdict == "refuted", result


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", [*SAFE, *FAULTY])
def test_compilers_agree(build, name, compiler):
    if (name, compiler) == ("weak on a later declaration", "clang"):
        pytest.skip("Clang ignores `weak` after the first use, and the program does not link")
    assert build((SAFE | FAULTY)[name]).runs_clean(compiler) == (name in SAFE)


@pytest.mark.parametrize("reason", UNKNOWN)
def test_unknown(build, reason):
    result = build(UNKNOWN[reason]).result()
    assert result.verdict == "unknown"
    assert reason in result.reason


def test_either_inline_body_may_be_called(build):
    text = (
        "inline int f(void) { return 1; } int main(void) { assert(f() != N); } --- int f(void) { return 2; }"
    )
    assert [build(text.replace("N)", f"{n})")).result().verdict for n in (1, 2, 3)] == ["refuted"] * 2 + [
        "proved"
    ]


def test_the_variables_of_main_are_dead_in_a_destructor(build):
    text = "int *p; __attribute__((destructor)) void d(void) { *p = 1; } int main(void) { int x; p = &x; }"
    assert build(text).result().findings[0].id == "invalid-deref"


def test_a_declared_size_does_not_enlarge_an_array(build):
    assert build("extern int a[8]; int main(void) { a[7] = 1; } --- int a[4];").result().verdict == "refuted"


def test_other_programs_and_broken_bystanders_are_not_linked(build):
    text = """int f(void); int main(void) { return f(); } --- int f(void) { return 0; } --- int g( { ---
    int f(void) { return 1; } __attribute__((constructor)) void c(void) { assert(0); } int main(void) {}"""
    assert build(text).result().verdict == "proved"


def test_the_library_allocates_through_the_users_malloc(build):
    text = """char *strdup(const char *); int main(void) { strdup(""); }
    --- void *malloc(__SIZE_TYPE__ size) { assert(0); }"""
    assert build(text).result().findings[0].id == "assertion"


def test_a_body_is_held_to_the_contract_on_its_prototype(build):
    text = """/*@ assigns \\nothing; ensures 0 <= \\result < 4; */ int pick(void);
    int t[4]; int main(void) { t[pick()] = 1; } --- int pick(void) { return RESULT; }"""
    assert build(text.replace("RESULT", "9")).result().verdict in ("refuted", "failed")
    assert build(text.replace("RESULT", "3")).result().verdict == "proved"


def test_a_file_of_data_is_proved(build):
    assert build("int table[] = {1, 2}; struct s; int f(void);").result().verdict == "proved"


def test_a_null_weak_symbol_is_an_assumption(build):
    assert any("`f`" in assumption for assumption in build(SAFE["weak undefined"]).result().assumptions)


def test_a_function_that_compilers_know_is_assumed_to_be_the_programs_own(build):
    text = "int abs(int x) { return 7; } int main(void) { assert(abs(1) == 7); }"
    assert any("-fno-builtin" in assumption for assumption in build(text).result().assumptions)
    assert not any("`abs`" in each for each in build(f"flags: -fno-builtin\n{text}").result().assumptions)


def test_outlines_keep_just_the_files_that_matter(build):
    paths = build(f"""{WEAK} int hook(void) {{ return 0; }} int f(void) __asm__("g"); int own;
    int main(void) {{ return hook() + f() + own; }}
    --- int hook(void) {{ return 1; }} --- int h(void); int g(void) {{ return h(); }}
    --- int h(void) {{ return 0; }}
    --- extern int v; __attribute__((constructor)) static void c(void) {{ v++; }} --- int v;
    --- int unused(void) {{ return 0; }} int own; --- int main(void) {{}}""").paths
    outlines = {path: outline_of(Unit(path, compiler_flags("", ()))) for path in paths}
    assert links(outlines)[paths[0]] == paths[1:6]
    assert links(outlines)[paths[2]] == [paths[3]]
    del outlines[paths[7]]
    assert links(outlines)[paths[0]] == paths[1:7]
