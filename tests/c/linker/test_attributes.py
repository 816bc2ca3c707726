"""Each attribute and pragma is modelled, harmless, or makes the verdict `unknown` where it matters."""

import pytest
from clang.cindex import CursorKind

from heapwright.frontends.c import attributes

CALL = "int main(void) { f(); }"
HOOK = "void h(void) { assert(0); }"
ORDER = '__attribute__((scalar_storage_order("big-endian")))'
PUNNED = "{ int x; } v = {1}; int main(void) { assert(*(char *)&v == 1); }"

HARMLESS = [
    "__attribute__((noinline, cold, used, noipa, __leaf__, access(none, 1))) void f(int *p) {} "
    "int main(void) { f(0); }",
    f"[[nodiscard, gnu::noclone]] __declspec(noinline) int f(void) {{ return 0; }} {CALL}",
    f'__attribute__((optimize("O0"), section("mine"))) void f(void) {{}} {CALL}',
    f'#pragma GCC optimize("O3,unroll-loops")\n#pragma GCC target("avx")\n#pragma region\nvoid f(void) '
    f"{{}} {CALL}",
    '#pragma GCC optimize "O2"\n_Pragma("GCC push_options") int main(void) {}',
    "__attribute__((naked)) void f(void) {}\n__attribute__((mysterious)) void g(void);\nint main(void) {}",
    "#pragma pack(1)\nstruct s { char c; int i; }; int main(void) { assert(sizeof(struct s) == 5); }",
    "typedef int byte __attribute__((mode(QI))); int main(void) { byte b = 257; assert(b == 1); }",
    "int main(int n) { switch (n) { case 1: [[fallthrough]]; default: [[likely]] n = 0; } "
    "L: __attribute__((unused)); }",
    "int n; void c(int *p) { n = *p; } int main(void) { { [[gnu::cleanup(c)]] int x = 2; } assert(n == 2); }",
    "__attribute__((nonnull(2))) void f(int *p, int *q) {} int main(void) { int x; f(0, &x); }",
    "int n; __attribute__((pure)) int f(void) { int a[1] = {n}; return a[0]; } " + CALL,
    "__attribute__((malloc, returns_nonnull)) int *f(void) { int *p = malloc(4); if (!p) abort(); return p; }"
    "int main(void) { free(f()); }",
    "void f(int *restrict p, int *q) { *p = *q; } int main(void) { int x[2] = {0}; f(x, x + 1); }",
    "struct s { int a; }; [[gnu::const]] struct s f(struct s v) { return v; } int main(void) "
    "{ f((struct s){1}); }",
    "_Noreturn void f(void) { exit(0); } " + CALL,
]
UNKNOWN = [
    (
        '`section(".init_array")`',
        f'{HOOK} void (*p)(void) __attribute__((section(".init_array"))) = h; int main(void) {{}}',
    ),
    (
        '`section(".fini_array")`',
        f"int main(void) {{}} --- {HOOK} void g(void) {{ static void (*p)(void) "
        f'[[gnu::section(".fini_array")]] = h; }}',
    ),
    ('`section(".rodata")`', 'int v __attribute__((section(".rodata"))); int main(void) { v = 1; }'),
    (
        "`clang section`",
        f'{HOOK}\n#pragma clang section data=".init_array"\nvoid (*p)(void) = h; int main(void) {{}}',
    ),
    ("`ifunc`", f'void *r(void) {{ return 0; }} void f(void) __attribute__((ifunc("r"))); {CALL}'),
    ("`naked`", f"__attribute__((naked)) void f(void) {{}} {CALL}"),
    ("`mysterious`", f"__attribute__((mysterious)) void f(void) {{}}\n{CALL}"),
    ("`mysterious`", "int main(void) { int x [[acme::mysterious]]; }"),
    ("`scalar_storage_order`", f"struct {ORDER} s {PUNNED}"),
    (
        "`scalar_storage_order`",
        f'#pragma GCC diagnostic ignored "-Wattributes"\n#define O {ORDER}\nstruct O s {PUNNED}',
    ),
    ("`scalar_storage_order`", f"#pragma scalar_storage_order big-endian\nstruct s {PUNNED}"),
    ('`optimize("wrapv")`', '#pragma GCC optimize("wrapv")\nint main(void) {}'),
    ('`optimize("fast-math")`', f'__attribute__((optimize("fast-math"))) void f(void) {{}} {CALL}'),
    ("`constructor`", f"{HOOK}\nvoid h(void) __attribute__((constructor));\nint main(void) {{}}"),
    ("`ms_abi`", f"__attribute__((ms_abi)) void f(void); {CALL} --- void f(void) {{}}"),
    ("`assume`", "int main(int n) { __attribute__((assume(n > 5))); }"),
    (
        "`assume_aligned`",
        f"char c; __attribute__((assume_aligned(64))) void *f(void) {{ return &c; }} {CALL}",
    ),
    ("`address_space`", "int main(void) { int v; return *(int __seg_gs *)&v; }"),
    ("assembly outside", '__asm__(".text"); int main(void) {}'),
    ("`nonnull`", "__attribute__((nonnull)) int f(int *p) { return p ? *p : 0; } int main(void) { f(0); }"),
    (
        "`nonnull`",
        "int f(int *p __attribute__((nonnull))) { return 0; } int (*g)(int *) = f; int main(void) { g(0); }",
    ),
    ("`nonnull`", "int f(int p[static 1]) { return 0; } int main(void) { f(0); }"),
    (
        "`nonnull`",
        "int f(int *) __attribute__((nonnull)); int main(void) { f(0); } --- int f(int *p) { return 0; }",
    ),
    ("`returns_nonnull`", f"__attribute__((returns_nonnull)) int *f(void) {{ return 0; }} {CALL}"),
    ("`pure`", f"int n; __attribute__((pure)) int f(void) {{ return n++; }} {CALL}"),
    ("`const`", f"int f(void) __attribute__((const)); {CALL} --- int n; int f(void) {{ return n; }}"),
    ("`malloc`", f"int n; __attribute__((malloc)) int *f(void) {{ return &n; }} {CALL}"),
    (
        "`restrict`",
        "void f(int *restrict p, int *q) { *p = *q + 1; } int main(void) { int x = 0; f(&x, &x); }",
    ),
]


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_harmless(build, text):
    result = build(text).result()
    assert result.verdict == "proved", result


@pytest.mark.parametrize(
    ("reason", "text"), UNKNOWN, ids=[f"{n} {each[0]}" for n, each in enumerate(UNKNOWN)]
)
def test_unknown(build, reason, text):
    result = build(text).result()
    assert result.verdict == "unknown"
    assert reason in result.reason


@pytest.mark.parametrize("spelling", ["__attribute__((noreturn))", "[[noreturn]]", "_Noreturn"])
def test_a_return_from_a_noreturn_function_is_a_fault(build, spelling):
    assert build(f"{spelling} void f(void); {CALL} --- void f(void) {{}}").result().verdict == "refuted"


def test_a_broken_promise_hides_no_fault(build):
    text = "__attribute__((nonnull)) int f(int *p) { return *p; } int main(void) { f(0); }"
    assert build(text).result().verdict == "refuted"


def test_every_cursor_kind_of_an_attribute_is_classified():
    kinds = {kind.value for kind in CursorKind if 400 <= kind.value < 500}
    assert kinds <= {attributes.UNNAMED_KIND, *attributes.NAMED_KINDS, *attributes.FOREIGN_KINDS}
    known = attributes.HARMLESS | attributes.LAYOUT | attributes.MODELLED | attributes.PROMISES
    assert known >= set(attributes.NAMED_KINDS.values())
