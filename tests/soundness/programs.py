"""Random heap programs: a correct program made of common idioms, most often with one small edit."""
# ruff: noqa: E501

import random
import re

PRELUDE = """#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
extern int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
struct node { %s };
static struct node *make(void) {
    struct node *n = calloc(1, sizeof *n);
    if (!n) abort();
    return n;
}
"""
FIELDS = ["struct node *a;", "struct node *b;", "int key;", "int *extra;"]

#: For each kind of structure: ways to grow it, to rework it, and to free it. `h` is its root, `k` counts it.
KINDS = {
    "list": (
        [
            "x = make(); x->a = h; h = x; k++;",
            "x = make(); x->key = ANY; at = &h; while (*at && (*at)->key < x->key) at = &(*at)->a; x->a = *at; *at = x; k++;",
            "x = make(); if (!h) h = x; else { y = h; while (y->a && ANY) y = y->a; x->a = y->a; y->a = x; } k++;",
            "x = make(); x->key = 1; y = make(); y->key = 2; x->a = y; y->a = h; h = x; k += 2;",
            "x = make(); if (ANY) x->extra = malloc(sizeof(int)); x->a = h; h = x; k++;",
        ],
        [
            "y = NULL; while (h) { x = h; h = x->a; x->a = y; y = x; } h = y;",
            "at = &h; while (*at) { x = *at; if (ANY) { *at = x->a; free(x->extra); free(x); k--; } else at = &x->a; }",
            "if (k > 0) { x = h; h = x->a; free(x->extra); free(x); k--; }",
            "i = 0; for (x = h; x; x = x->a) i++; assert(i == k);",
            "for (x = h; x; x = x->a) x->b = h;",
            "if (h && h->a) { x = h->a; h->a = x->a; x->a = h; h = x; }",
            "for (x = h; x && x->a; x = x->a) assert(x->key <= x->a->key || x->key != 7);",
            "h = copy_list(h);",
        ],
        [
            "while (h) { x = h; h = x->a; free(x->extra); free(x); }",
            "for (i = 0; i < k; i++) { x = h; h = x->a; free(x->extra); free(x); }",
            "free_list(h);",
        ],
    ),
    "doubly": (
        [
            "x = make(); x->a = h; if (h) h->b = x; else t = x; h = x; k++;",
            "x = make(); x->b = t; if (t) t->a = x; else h = x; t = x; k++;",
        ],
        [
            "x = h; while (x && ANY) x = x->a; if (x) { if (x->b) x->b->a = x->a; else h = x->a; if (x->a) x->a->b = x->b; else t = x->b; free(x); k--; }",
            "for (x = h; x; x = x->b) { y = x->a; x->a = x->b; x->b = y; } y = h; h = t; t = y;",
            "for (x = t; x; x = x->b) assert(!x->b || x->b->a == x);",
            "if (t) { x = t; t = x->b; if (t) t->a = NULL; else h = NULL; free(x); k--; }",
        ],
        ["while (h) { x = h; h = x->a; free(x); }", "while (t) { x = t; t = x->b; free(x); }"],
    ),
    "ring": (
        [
            "x = make(); if (!h) { h = x; x->a = x; x->b = x; } else { x->a = h; x->b = h->b; h->b->a = x; h->b = x; } k++;",
        ],
        [
            "if (h) h = ANY ? h->a : h->b;",
            "if (h && h->a != h) { x = h->a; h->a = x->a; x->a->b = h; free(x); k--; }",
        ],
        [
            "if (h) { x = h->a; while (x != h) { y = x->a; free(x); x = y; } free(h); }",
            "if (h) { h->b->a = NULL; while (h) { x = h; h = x->a; free(x); } }",
        ],
    ),
    "tree": (
        ["at = &h; while (*at) at = ANY ? &(*at)->a : &(*at)->b; *at = make(); k++;", "h = grow_tree(h);"],
        [
            "if (h && h->a) { x = h->a; h->a = x->b; x->b = h; h = x; }",
            "at = &h; while (*at && (*at)->a) at = &(*at)->a; if (*at) { x = *at; *at = x->b; free(x); }",
            "for (x = h; x; x = ANY ? x->a : x->b) { y = x->a; x->a = x->b; x->b = y; }",
        ],
        [
            "free_tree(h);",
            "while (h) { x = h; if (x->a) { h = x->a; x->a = h->b; h->b = x; } else { h = x->b; free(x); } }",
        ],
    ),
    "nested": (
        ["x = make(); x->a = h; h = x; while (ANY) { y = make(); y->a = x->b; x->b = y; }"],
        [
            "if (h && h->a && h->b) { y = h->b; h->b = y->a; y->a = h->a->b; h->a->b = y; }",
            "for (x = h; x; x = x->a) if (x->b && ANY) { y = x->b; x->b = y->a; free(y); }",
        ],
        [
            "while (h) { x = h; h = x->a; while (x->b) { y = x->b; x->b = y->a; free(y); } free(x); }",
            "free_tree(h);",
        ],
    ),
}
HELPERS = {
    "free_list": "static void free_list(struct node *x) { if (x) { free_list(x->a); free(x->extra); free(x); } }",
    "free_tree": "static void free_tree(struct node *x) { if (x) { free_tree(x->a); free_tree(x->b); free(x); } }",
    "grow_tree": "static struct node *grow_tree(struct node *x) { if (!x) return make(); if (ANY) x->a = grow_tree(x->a); else x->b = grow_tree(x->b); return x; }",
    "copy_list": "static struct node *copy_list(struct node *x) { if (!x) return NULL; struct node *y = make(); y->a = copy_list(x->a); free(x->extra); free(x); return y; }",
}
EDITS = [
    (r"->a\b", ["->b", "->a->a", ""]),
    (r"->b\b", ["->a", ""]),
    (r"(?<![\w*] )\b[xyht]\b(?!\))", ["x", "y", "h", "t"]),
    (r"(?<=[;{] )[^;{}()]+;(?! *[^;{}]*\))", [";"]),
    (r"free\([^()]*\);", [";", r"{ \g<0> \g<0> }", r"if (k != 3) \g<0>", r"if (k != 6) \g<0>"]),
    (
        r"(?<=[;{] )[\w>*-]+ = [^;{}()]+;(?! *[^;{}]*\))",
        [r"if (k != 4) \g<0>", r"if (!(h && h->a && h->a->a)) \g<0>"],
    ),
    (r" && [^&()]+", [""]),
    (r" < | > |!=|==", [" <= ", "!=", "==", " > "]),
    (r"k\+\+|k--|i = 0", ["k += 2", "i = 1", "k += 0"]),
]


def program(seed):
    rng = random.Random(seed)
    grow, rework, release = KINDS[rng.choice(list(KINDS))]
    steps = rng.sample(grow, rng.randint(1, min(2, len(grow)))) + rng.sample(rework, rng.randint(0, 2))
    if rng.random() < 0.5:
        body = ["while (ANY) {", *(f"    if (ANY) {{ {step} }}" for step in steps), "}"]
    else:
        body = [f"while (ANY) {{ {step} }}" if step in grow else f"{{ {step} }}" for step in steps]
    main = "\n    ".join([*body, f"{{ {rng.choice(release)} }}"])
    helpers = "\n".join(text for name, text in HELPERS.items() if name in main)
    if rng.random() < 0.8:
        if helpers and rng.random() < 0.3:
            helpers = _edited(helpers, EDITS[:2], rng)
        else:
            main = _edited(main, EDITS, rng)
    variables = "struct node *h = NULL, *t = NULL, *x = NULL, *y = NULL, **at; size_t k = 0, i = 0;"
    prelude = PRELUDE % " ".join(rng.sample(FIELDS, len(FIELDS)))
    return f"{prelude}{helpers}\nint main(void) {{\n    {variables}\n    {main}\n    return 0;\n}}\n"


def _edited(text, edits, rng):
    found = [(match, choices) for pattern, choices in edits for match in re.finditer(pattern, text)]
    match, choices = rng.choice(found)
    return text[: match.start()] + match.expand(rng.choice(choices)) + text[match.end() :]
