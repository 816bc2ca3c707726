"""Random heap programs: a correct program made of common idioms, most often with one small edit.

A program has one or two modules, each with a struct of its own. A module keeps its roots in globals or in a
struct that is passed around, and each of its steps is a function, on a line of its own. Some programs also
call `foreign`, of which the verifier sees the whole body only if WHOLE is defined.
"""
# ruff: noqa: E501

import random
import re

HEADERS = """#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
extern int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
"""
PRELUDE = """#define OWNER(p) ((struct node *)((char *)(p) - offsetof(struct node, link)))
struct link { struct link *next, *prev; };
struct node { %s };
static struct node *make(void) { struct node *n = calloc(1, sizeof *n); if (!n) abort(); return n; }
"""
FIELDS = {
    "a": "struct node *a;",
    "b": "struct node *b;",
    "up": "struct node *up;",
    "key": "int key;",
    "extra": "int *extra;",
    "link": "struct link link;",
}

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
    "queue": (
        [
            "x = make(); if (t) t->a = x; else h = x; t = x; k++;",
            "x = make(); at = t ? &t->a : &h; *at = x; t = x; k++;",
        ],
        [
            "if (h) { x = h; h = x->a; if (!h) t = NULL; free(x); k--; }",
            "if (h != t) { x = h; h = x->a; x->a = NULL; t->a = x; t = x; }",
            "if (k > 1) { x = h->a; h->a = x->a; if (x == t) t = h; free(x); k--; }",
            "assert(!t || !t->a);",
            "if (h) { x = make(); *x = *h; if (t == h) t = x; free(h); h = x; }",
        ],
        ["while (h) { x = h; h = x->a; free(x); }", "while (h != t) { x = h; h = x->a; free(x); } free(t);"],
    ),
    "two lists": (
        ["x = make(); x->a = h; h = x; y = make(); y->a = t; t = y; k++;"],
        [
            "x = h; h = t; t = x;",
            "if (h) { x = h; h = x->a; free(x); y = t; t = y->a; free(y); k--; }",
            "for (x = h, y = t; x; x = x->a, y = y->a) x->b = y;",
            "if (h && t) { x = h->a; h->a = t->a; t->a = x; }",
        ],
        [
            "while (h) { x = h; h = x->a; free(x); } while (t) { x = t; t = x->a; free(x); }",
            "at = &h; while (*at) at = &(*at)->a; *at = t; while (h) { x = h; h = x->a; free(x); }",
            "while (h) { x = h; h = x->a; free(x); y = t; t = y->a; free(y); }",
        ],
    ),
    "sharing": (
        [
            "if (!t) t = make(); x = make(); x->b = t; t->key++; x->a = h; h = x;",
            "if (!t) t = make(); x = make(); if (ANY) { x->b = t; t->key++; } else x->b = make(); x->a = h; h = x;",
        ],
        [
            "if (h) { x = h; h = x->a; if (x->b != t) free(x->b); else t->key--; free(x); }",
            "for (x = h; x; x = x->a) assert(!x->b->a);",
            "for (x = h; x; x = x->a) if (x->b != t && ANY) { free(x->b); x->b = t; t->key++; }",
        ],
        ["while (h) { x = h; h = x->a; if (x->b != t) free(x->b); free(x); } free(t);"],
    ),
    "intrusive": (
        [
            "x = make(); x->link.next = ring.next; x->link.prev = &ring; ring.next->prev = &x->link; ring.next = &x->link; k++;",
            "x = make(); p = &x->link; p->prev = ring.prev; p->next = &ring; ring.prev->next = p; ring.prev = p; k++;",
        ],
        [
            "for (p = ring.next; p != &ring; p = p->next) OWNER(p)->key = 3;",
            "for (p = ring.next; p != &ring; p = q) { q = p->next; if (ANY) { p->prev->next = q; q->prev = p->prev; free(OWNER(p)); k--; } }",
            "if (k > 0) { p = ring.prev; ring.prev = p->prev; p->prev->next = &ring; free(OWNER(p)); k--; }",
        ],
        [
            "for (p = ring.next; p != &ring; p = q) { q = p->next; free(OWNER(p)); }",
            "while (ring.prev != &ring) { p = ring.prev; ring.prev = p->prev; free(OWNER(p)); }",
        ],
    ),
    "parents": (
        [
            "y = NULL; at = &h; while (*at) { y = *at; at = ANY ? &y->a : &y->b; } x = make(); x->up = y; *at = x; k++;"
        ],
        [
            "x = h; while (x && x->a) x = x->a; while (x && x->up) x = x->up; assert(x == h);",
            "if (h && h->a) { x = h->a; h->a = x->b; if (x->b) x->b->up = h; x->b = h; h->up = x; x->up = NULL; h = x; }",
        ],
        [
            "free_tree(h);",
            "for (x = h; x; x = y) { if (x->a) { y = x->a; x->a = NULL; } else if (x->b) { y = x->b; x->b = NULL; } else { y = x->up; free(x); } }",
        ],
    ),
    "sentinel": (
        [
            "x = make(); x->a = first.a; first.a = x; k++;",
            "y = &first; while (y->a) y = y->a; y->a = make(); k++;",
        ],
        [
            "for (y = &first; y->a && ANY; y = y->a) {} if (y->a) { x = y->a; y->a = x->a; free(x); k--; }",
            "if (first.a) { x = first.a; memcpy(&first, x, sizeof *x); free(x); k--; }",
            "if (first.a) { x = realloc(first.a, sizeof *x); if (x) first.a = x; }",
            "for (x = first.a; x; x = x->a) memset(&x->key, 1, sizeof x->key);",
        ],
        ["while (first.a) { x = first.a; first.a = x->a; free(x); }", "free_list(first.a);"],
    ),
    "buckets": (
        ["i = ANY ? 1 : 0; x = make(); x->a = slot[i]; slot[i] = x; k++;"],
        [
            "if (slot[0]) { x = slot[0]; slot[0] = x->a; x->a = slot[1]; slot[1] = x; }",
            "for (i = 0; i < 2; i++) if (slot[i] && ANY) { x = slot[i]; slot[i] = x->a; free(x); k--; }",
        ],
        ["for (i = 0; i < 2; i++) while (slot[i]) { x = slot[i]; slot[i] = x->a; free(x); }"],
    ),
}
#: A module's variables, and what resets each. They are declared only where they are used, so that an engine
#: without arrays still gets the other programs.
ROOTS = {
    "h": ("struct node *h;", "h = NULL;"),
    "t": ("struct node *t;", "t = NULL;"),
    "k": ("size_t k;", "k = 0;"),
    "ring": ("struct link ring;", "ring.next = ring.prev = &ring;"),
    "first": ("struct node first;", "memset(&first, 0, sizeof first);"),
    "slot": ("struct node *slot[2];", "slot[0] = slot[1] = NULL;"),
}
LOCALS = "struct node *x = NULL, *y = NULL, **at; struct link *p = NULL, *q = NULL; size_t i = 0;"
#: What `foreign` is handed, and what it does with that.
HANDED = ["h", "h", "&h", "&k", "t", "NULL", "h ? h->a : NULL", "&x", "&i", "make()", "(void *)(size_t)h"]
FOREIGN = [
    "",
    "",
    "free(handed);",
    "if (handed) *(void **)handed = NULL;",
    "if (handed && ANY) free(*(void **)handed);",
    "if (kept && ANY) *(void **)kept = NULL; kept = handed;",
    "if (handed) ++*(size_t *)handed;",
]
HIDDEN = [
    "void foreign(void *handed)\n#ifdef WHOLE\n{ %s }\n#endif\n;",
    'static void foreign(void *handed) {\n#ifndef WHOLE\n__asm__("cpuid");\n#endif\n%s }',
]
HELPERS = {
    "free_list": "static void free_list(struct node *x) { if (x) { free_list(x->a); free(x->extra); free(x); } }",
    "free_tree": "static void free_tree(struct node *x) { if (x) { free_tree(x->a); free_tree(x->b); free(x); } }",
    "grow_tree": "static struct node *grow_tree(struct node *x) { if (!x) return make(); if (ANY) x->a = grow_tree(x->a); else x->b = grow_tree(x->b); return x; }",
    "copy_list": "static struct node *copy_list(struct node *x) { if (!x) return NULL; struct node *y = make(); y->a = copy_list(x->a); free(x->extra); free(x); return y; }",
}
EDITS = [
    (r"->a\b", ["->b", "->a->a", ""]),
    (r"->b\b", ["->a", ""]),
    (r"(?<=[>.])(next|prev)\b", ["next", "prev", "next->next"]),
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
    (r"\bNULL\b|\bmake\(\)", ["x", "h", "NULL", "make()", "malloc(sizeof *x)", "calloc(1, 8)"]),
    (r"(?<=[;{] )([\w>*.-]+ = [^;{}()]+;) ([\w>*.-]+ = [^;{}()]+;|free\(\w+\);)", [r"{ \2 \1 }"]),
    (r"\bwhile\b", ["if"]),
    (r"(?<=[;{] )free\([^()]*\);", [r"if (!(h && h->a && h->a->a && h->a->a->a)) \g<0>"]),
]


def program(seed, attempt=0, tag=""):
    """An edit may give what is no C, and another `attempt` then differs. Each name ends in the `tag`."""
    rng = random.Random(f"{seed} {attempt}")
    edits = [rng.choice([0, 1, 1, 1, 2]), 0][: rng.choice([1, 1, 2])]
    rng.shuffle(edits)
    modules = [_module(rng, f"_{number}{tag}", count) for number, count in enumerate(edits)]
    texts, starts, loops, ends = zip(*modules, strict=True)
    calls = [call for loop in loops for call in loop]
    if rng.random() < 0.5:
        middle = "while (ANY) { " + " ".join(f"if (ANY) {call}" for call in calls) + " }"
    else:
        middle = " ".join(f"while (ANY) {call}" if "grow" in call else call for call in calls)
    return (
        f"{''.join(texts)}int main{tag}(void) {{ {' '.join(starts)} {middle} {' '.join(ends)} return 0; }}\n"
    )


def _module(rng, tag, edits):
    """Its definitions, and the statements of `main` that begin it, work on it, and end it."""
    steps, helpers = _steps(rng, edits)
    code = " ".join([*steps.values(), helpers])
    roots = [name for name in ROOTS if name in "htk" or re.search(rf"\b{name}\b", code)]
    steps["reset"] = " ".join([*(ROOTS[name][1] for name in roots), "kept = NULL;" if "kept" in code else ""])
    declarations = [ROOTS[name][0] for name in roots]
    is_global = rng.random() < 0.5
    if is_global:
        state = " ".join(rng.choice(["static ", ""]) + declaration for declaration in declarations)
    else:
        state = f"struct state {{ {' '.join(declarations)} }};"
        steps = {name: re.sub(rf"\b({'|'.join(roots)})\b", r"s->\1", text) for name, text in steps.items()}
    parameter, argument = ("void", "") if is_global else ("struct state *s", "&own")
    lines = [state, helpers]
    lines += [
        f"{rng.choice(['static ', ''])}void {n}({parameter}) {{ {LOCALS} {t} }}" for n, t in steps.items()
    ]
    loop = [_call(rng, name, parameter, argument, lines) for name in steps if name not in ("end", "reset")]
    fields = [
        t for n, t in FIELDS.items() if n == "a" or re.search(rf"(->|\.){n}\b", code) or rng.random() < 0.2
    ]
    text = PRELUDE % " ".join(rng.sample(fields, len(fields))) + "\n".join(lines) + "\n"
    start = f"{'' if is_global else 'struct state own; '}reset({argument});"
    names = "|".join([*ROOTS, *HELPERS, r"OWNER|link|node|make|state|own|foreign|kept|reset|end|\w+_step\d+"])

    def tagged(part):
        return re.sub(rf"\b({names})\b", rf"\1{tag}", part)

    return tagged(text), tagged(start), [*map(tagged, loop)], tagged(f"end({argument}); reset({argument});")


def _steps(rng, edits):
    grow, rework, release = KINDS[rng.choice(list(KINDS))]
    chosen = [("grow", step) for step in rng.sample(grow, rng.randint(1, min(2, len(grow))))]
    chosen += [("work", step) for step in rng.sample(rework, rng.randint(0, min(3, len(rework))))]
    steps = {f"{role}_step{number}": f" {step}" for number, (role, step) in enumerate(chosen)}
    steps["end"] = f" {rng.choice(release)}"
    helpers = "\n".join(text for name, text in HELPERS.items() if name in "".join(steps.values()))
    for _ in range(edits):
        if helpers and rng.random() < 0.3:
            helpers = _edited(helpers, EDITS[:2], rng)
        else:
            name = rng.choice(list(steps))
            steps[name] = _edited(steps[name], EDITS, rng)
    if rng.random() < 0.2:
        helpers += "\nstatic void *kept;\n" + rng.choice(HIDDEN) % rng.choice(FOREIGN)
        steps["foreign_step9"] = f"foreign({rng.choice(HANDED)});"
    return steps, helpers


def _call(rng, name, parameter, argument, lines):
    """Directly, through a constant or a variable that points to it, or as a callback."""
    way, passed = rng.randrange(6), "s" if argument else ""
    if way == 0:
        lines.append(f"static void (*{rng.choice(['const ', ''])}pointer_{name})({parameter}) = {name};")
        return f"pointer_{name}({argument});"
    if way == 1:
        parameters = f"void (*step)({parameter}){', ' + parameter if argument else ''}"
        lines.append(f"static void twice_{name}({parameters}) {{ step({passed}); if (ANY) step({passed}); }}")
        return f"twice_{name}({name}{', ' + argument if argument else ''});"
    return f"{name}({argument});"


def _edited(text, edits, rng):
    found = [(match, choices) for pattern, choices in edits for match in re.finditer(pattern, text)]
    if not found:
        return text
    match, choices = rng.choice(found)
    return text[: match.start()] + match.expand(rng.choice(choices)) + text[match.end() :]
