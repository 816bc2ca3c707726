"""C programs that grow in one direction each, under the default engine."""

from collections.abc import Callable

from family import Family

PRELUDE = """#include <assert.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
struct node { struct node *next; %s };
"""


def each(count: int, text: str, between: str = "\n") -> str:
    """`text` once for each number, which takes the place of `#`."""
    return between.join(text.replace("#", str(number)) for number in range(count))


def build(head: str, more: str = "") -> str:
    return (
        f"while (ANY) {{\nstruct node *p = malloc(sizeof *p);\nif (!p) break;\n"
        f"p->next = {head};\n{head} = p;\n{more}\n}}\n"
    )


def release(head: str) -> str:
    return f"while ({head}) {{\nstruct node *p = {head};\n{head} = p->next;\nfree(p);\n}}\n"


def whole(body: str, fields: str = "", before: str = "") -> str:
    return f"{PRELUDE % fields}{before}\nint main(void) {{\n{body}\n}}\n"


def one_list(more: str = "") -> str:
    return f"struct node *h = NULL;\n{build('h', more)}{release('h')}"


def functions(n: int) -> str:
    return whole(each(n, "f#();"), before=each(n, f"static void f#(void) {{\n{one_list()}}}"))


def late_fault(n: int) -> str:
    last = "struct node *h = NULL;\n" + build("h") + "if (h && h->next) h->next = NULL;\n" + release("h")
    return functions(n).removesuffix("}\n") + last + "}\n"


def branches(n: int) -> str:
    steps = "p->key = 0;\n" + each(n, "if (ANY) sum += #; else p->key++;")
    return whole(f"unsigned sum = 0;\n{one_list(steps)}return sum;", "unsigned key;")


def fields(n: int) -> str:
    return whole(one_list(each(n, "if (ANY) p->k# = 1; else p->k# = 2;")), each(n, "int k#;", " "))


def flags(n: int) -> str:
    body = each(n, "int f# = 0;") + one_list(each(n, "if (ANY) f# = 1;"))
    return whole(f"{body}return {each(n, 'f#', ' + ')};")


def lists(n: int) -> str:
    return whole(each(n, "struct node *h# = NULL;\n" + build("h#")) + each(n, release("h#")))


def cursors(n: int) -> str:
    walk = "for (struct node *c# = h; c#; c# = c#->next) c#->key = #;"
    return whole(f"struct node *h = NULL;\n{build('h')}{each(n, walk)}{release('h')}", "int key;")


def cases(n: int) -> str:
    case = "case #: if (h) { struct node *p = h->next; if (p) { h->next = p->next; p->next = h; h = p; } }"
    loop = f"while (ANY) switch (ANY) {{\n{each(n, case + ' break;')}\n}}\n"
    return whole(f"struct node *h = NULL;\n{build('h')}{loop}{release('h')}")


def calls(n: int) -> str:
    chain = "\n".join(f"static struct node *f{i + 1}(struct node *h) {{ return f{i}(h); }}" for i in range(n))
    first = f"static struct node *f0(struct node *h) {{\n{build('h')}return h;\n}}\n"
    return whole(f"struct node *h = f{n}(NULL);\n{release('h')}", before=first + chain)


def contracts(n: int) -> str:
    reverse = """/*@ requires \\list(h, next); ensures \\list(\\result, next); */
struct node *reverse#(struct node *h) {
    struct node *r = NULL;
    while (h) { struct node *p = h; h = p->next; p->next = r; r = p; }
    return r;
}"""
    return PRELUDE % "" + each(n, reverse)


def library(n: int) -> str:
    fixed = f"""struct stack {{ struct node *top; }};
struct stack *stack_new(void) {{ return calloc(1, sizeof(struct stack)); }}
void stack_free(struct stack *s) {{\n{release("s->top")}free(s);\n}}
"""
    push = """int stack_push#(struct stack *s) {
    struct node *p = malloc(sizeof *p);
    if (!p) return -1;
    p->key = #; p->next = s->top; s->top = p;
    return 0;
}
int stack_has#(struct stack *s) {
    for (struct node *p = s->top; p; p = p->next) if (p->key == #) return 1;
    return 0;
}"""
    return PRELUDE % "int key;" + fixed + each(n // 2, push)


def family(name: str, size: int, program: Callable[[int], str], options: str = "") -> Family:
    return Family(name, size, lambda n: {"input.c": program(n)}, f"check input.c {options}")


#: Whole programs without a fault: the usual size, and the program.
PROGRAMS = {
    "functions": (10, functions),
    "branches": (10, branches),
    "fields": (5, fields),
    "flags": (5, flags),
    "lists": (2, lists),
    "cursors": (5, cursors),
    "cases": (10, cases),
    "call depth": (5, calls),
}
FAMILIES = [
    *(family(f"C {name}", size, program) for name, (size, program) in PROGRAMS.items()),
    family("C functions before a fault", 10, late_fault),
    family("C contracts", 5, contracts),
    family("C library functions", 10, library),
]
