"""C programs whose parts are independent, so that an analysis which inlines or multiplies them cannot end."""

from family import Family
from heap import build, each, family, release, whole

PUSH = """static struct node *push(struct node *h) {
    struct node *p = malloc(sizeof *p);
    if (!p) return h;
    p->next = h;
    return p;
}
"""
DROP = f"static void drop(struct node *h) {{\n{release('h')}}}\n"


def chain(n: int, last: str, link: str) -> str:
    """In `link`, `@` is the next function and `#` its own number."""
    links = [link.replace("@", f"f{i + 1}").replace("#", str(i)) for i in reversed(range(n))]
    return "\n".join([last.replace("#", str(n)), *links])


def doubling_list(n: int) -> str:
    last = "static struct node *f#(struct node *h) { return push(h); }"
    link = "static struct node *f#(struct node *h) { return @(@(h)); }"
    return whole("drop(f0(NULL));", before=PUSH + DROP + chain(n, last, link))


def doubling_global(n: int) -> str:
    last = "static struct node *h; static unsigned calls; void f#(void) { h = push(h); calls++; }"
    return whole("f0(); drop(h);", before=PUSH + DROP + chain(n, last, "void f#(void) { @(); @(); }"))


def doubling_cell(n: int) -> str:
    last = "static int f#(int *p) { int *q = malloc(sizeof *q); if (q) *q = ++*p; free(q); return *p; }"
    link = "static int f#(int *p) { int one = @(p); return one + @(p); }"
    return whole("int x = 0; return f0(&x);", before=chain(n, last, link))


def doubling_walk(n: int) -> str:
    last = "static void f#(struct node *h) { for (; h; h = h->next) h->key = 1; }"
    link = "static void f#(struct node *h) { @(h); if (h) @(h->next); }"
    return whole(
        f"struct node *h = NULL;\n{build('h')}f0(h); drop(h);", "int key;", DROP + chain(n, last, link)
    )


def lazy_globals(n: int, loop: str = "") -> str:
    use = """static struct node *g#; static int has#;
static void use#(void) {
    if (!has#) { g# = calloc(1, sizeof *g#); if (!g#) abort(); has# = 1; }
    g#->key++;
}"""
    body = f"{loop} {{ {each(n, 'if (ANY) use#();')} }}\n{each(n, 'if (has#) free(g#);')}"
    return whole(body, "int key;", each(n, use))


def lazy_globals_in_loop(n: int) -> str:
    return lazy_globals(n, "while (ANY)")


def lazy_buffers(n: int) -> str:
    get = """static char *g#; static _Bool has#;
static char *get#(void) {
    if (!has#) { g# = malloc(16 + #); if (!g#) return NULL; has# = 1; }
    return g#;
}"""
    use = each(n, "case #: if ((p = get#())) p[#] = 1; break;")
    return whole(f"char *p; while (ANY) switch (ANY) {{ {use} }}", before=each(n, get))


def lazy_pointers(n: int) -> str:
    use = "static int *g#; static void use#(void) { if (!g#) g# = malloc(sizeof(int)); if (g#) *g# = #; }"
    return whole(
        f"while (ANY) {{ {each(n, 'if (ANY) use#();')} }} {each(n, 'free(g#);')}", before=each(n, use)
    )


def interleaved(n: int, head: str, locals: str = "", globals: str = "") -> str:
    loop = f"while (ANY) {{ {each(n, f'if (ANY) {head} = push({head});')} }}"
    return whole(f"{locals}\n{loop}\n{each(n, f'drop({head});')}", before=globals + PUSH + DROP)


def local_lists(n: int) -> str:
    return interleaved(n, "h#", each(n, "struct node *h# = NULL;"))


def global_lists(n: int) -> str:
    return interleaved(n, "h#", globals=each(n, "static struct node *h#;"))


def member_lists(n: int) -> str:
    return interleaved(n, "all.h#", f"struct {{ {each(n, 'struct node *h#;')} }} all = {{0}};")


def array_of_lists(n: int) -> str:
    return interleaved(n, "h[#]", f"struct node *h[{n}] = {{0}};")


def small_functions(n: int) -> str:
    small = "struct node *f#(struct node *h) { if (h && ANY) h->key = #; return ANY ? push(h) : h; }"
    body = f"struct node *h = NULL;\n{each(n, 'h = f#(h);')}\ndrop(h);"
    return whole(body, "int key;", PUSH + DROP + each(n, small))


def call_tree(n: int) -> str:
    own = "int *p = malloc(sizeof *p); if (!p) return; *p = *up + 1;"
    calls = [" ".join(f"f{j}(p);" for j in (2 * i + 1, 2 * i + 2) if j < n) for i in range(n)]
    functions = [f"void f{i}(int *up) {{ {own} {calls[i]} free(p); }}" for i in reversed(range(n))]
    return whole("int x = 0; f0(&x);", before="\n".join(functions))


def call_chain(n: int) -> str:
    link = "static void f#(struct node *h) { if (h) h->key = #; @(h); }"
    body = f"struct node *h = NULL;\n{build('h')}f0(h); drop(h);"
    return whole(body, "int key;", DROP + chain(n, "static void f#(struct node *h) {}", link))


def own_globals(n: int) -> str:
    small = "static int g#; void f#(int *p) { if (*p > #) g# = *p; else g#++; }"
    return whole(f"int x = ANY;\n{each(n, 'f#(&x);')}", before=each(n, small))


#: The usual size, and the programs.
PROGRAMS = {
    4: [
        *(doubling_list, doubling_global, doubling_cell, doubling_walk),
        *(lazy_globals, lazy_globals_in_loop, lazy_buffers, lazy_pointers),
        *(local_lists, global_lists, member_lists, array_of_lists),
    ],
    200: [small_functions, call_tree, call_chain, own_globals],
}
FAMILIES: list[Family] = [
    family(f"C {program.__name__.replace('_', ' ')}", size, program)
    for size, programs in PROGRAMS.items()
    for program in programs
]
