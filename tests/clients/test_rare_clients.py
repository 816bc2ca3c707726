"""Faults that the search does not come upon, so that only the proof can keep a verdict from being wrong."""

import pytest

HEAD = """
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#define RARE(k) ((k) / 1000 == 77 && (k) % 1000 == 613)
"""

FAULTY = {
    "a write through two links to one node": """
        struct n { struct n *next; int (*f)(void); int (*g)(void); };
        struct l { struct n *head, *tail; };
        static int one(void) { return 1; }
        struct l *make(void) { return calloc(1, sizeof(struct l)); }
        void add(struct l *l) {
            struct n *n = malloc(sizeof *n);
            if (!n) return;
            *n = (struct n){0, one, one};
            if (l->tail) l->tail->next = n; else l->head = n;
            l->tail = n;
        }
        void mark(struct l *l) {
            struct n *a = l->head, *b = l->tail;
            if (a && b && a->f && a->g && b->f && b->g) { a->f = 0; b->g = 0; }
        }
        int faulty(struct l *l, int k) {
            struct n *a = l->head;
            return !a || !RARE(k) ? 0 : a->f ? a->f() : a->g();
        }
    """,
    "a number set in the owner of a handle": """
        struct p { int d; };
        struct c { struct p *p; };
        struct p *make(void) { struct p *p = malloc(sizeof *p); if (p) p->d = 1; return p; }
        void mute(struct p *p, int k) { if (RARE(k)) p->d = 0; }
        struct c *view(struct p *p) {
            struct c *c = p->d ? malloc(sizeof *c) : 0;
            if (c) c->p = p;
            return c;
        }
        int faulty(struct c *c) { return 100 / c->p->d; }
    """,
    "a static object": """
        struct o { int d; };
        static struct o standard;
        struct o *make(int k) {
            if (RARE(k)) return &standard;
            struct o *o = malloc(sizeof *o);
            if (o) o->d = 1;
            return o;
        }
        int faulty(struct o *o) { return 100 / o->d; }
    """,
    "a number stored over a pointer": """
        struct o { int tag; union { char *s; long n; } u; };
        struct o *make(void) {
            struct o *o = malloc(sizeof *o);
            if (o) { o->tag = 1; o->u.s = malloc(8); }
            return o;
        }
        void faulty(struct o *o, int k) { if (RARE(k)) { o->tag = 0; o->u.n = 5; } }
        void end(struct o *o) { if (o->tag) free(o->u.s); free(o); }
    """,
    "a global in a table of addresses": """
        static int a = 1, b = 1;
        static int *const table[2] = {&a, &b};
        void set(int k) { if (RARE(k)) *table[1] = 0; }
        int faulty(void) { return 100 / b; }
    """,
    "an object behind void **": """
        struct o { int d; };
        void *make(void) { struct o *o = malloc(sizeof *o); if (o) o->d = 1; return o; }
        int other(void **out) {
            struct o *o = malloc(sizeof *o);
            if (!o) return -1;
            o->d = 0; *out = o;
            return 0;
        }
        int faulty(void *handle) { struct o *o = handle; return 100 / o->d; }
    """,
    "an object in a returned struct": """
        struct o { int d; };
        struct o *make(void) { struct o *o = malloc(sizeof *o); if (o) o->d = 1; return o; }
        struct result { struct o *o; int status; };
        struct result other(int k) {
            struct result r = {make(), 0};
            if (r.o && RARE(k)) r.o->d = 0;
            return r;
        }
        int faulty(struct o *o) { return 100 / o->d; }
    """,
    "a struct that a callback writes": """
        struct request { int d; };
        int faulty(void (*ask)(struct request *)) { struct request r = {1}; ask(&r); return 100 / r.d; }
    """,
    "an array that a callback writes": """
        int faulty(void (*ask)(int *, int)) { int a[2] = {1, 1}; ask(a, 2); return 100 / a[1]; }
    """,
    "NULL tested for a flag": "int faulty(const int *p) { int has = p != NULL; return 100 / has; }",
    "NULL tested as a number": "int faulty(const int *p) { return (uintptr_t)p == 0 ? *p : 1; }",
    "NULL tested in a field": """
        struct o { const char *name; int *z; };
        struct o *make(const char *name) {
            struct o *o = malloc(sizeof *o);
            if (o) { o->name = name; o->z = 0; }
            return o;
        }
        int faulty(struct o *o) { return o->name ? o->name[0] : *o->z; }
    """,
    "a string shorter than its limit": """
        int faulty(const char *s, size_t n) {
            size_t length = strlen(s);
            int r = 0;
            for (size_t i = 0; i < n && i < length; i++) r ^= s[i];
            return n > length ? 1 / (r - r) : r;
        }
    """,
}

USE = "int get(struct w *w) { return *w->p; } void end(struct w *w) { free(w->p); }"
CORRECT = {
    "failure as a message": """
        struct w { int *p; };
        const char *begin(struct w *w) { w->p = calloc(1, 4); return w->p ? 0 : "out of memory"; }
    """
    + USE,
    "failure as an output": """
        struct w { int *p; };
        void begin(struct w *w, int *error) { w->p = calloc(1, 4); *error = !w->p; }
    """
    + USE,
    "failure in a returned struct": """
        struct w { int *p; };
        struct w make(void) { struct w w = {calloc(1, 4)}; return w; }
    """
    + USE,
    "an assertion on what a failed call left": """
        #include <assert.h>
        struct w { int *p; };
        struct w *make(void) {
            struct w *w = malloc(sizeof *w);
            if (w && !(w->p = malloc(4))) { free(w); return 0; }
            return w;
        }
        int renew(struct w *w) { assert(w->p); free(w->p); w->p = malloc(4); return w->p ? 0 : -1; }
        void end(struct w *w) { free(w->p); free(w); }
    """,
    "a header of fixed size": "int field(const unsigned char *h) { return h[h[0] & 1 ? 12 : 0]; }",
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_function_that_a_rare_client_makes_fail_is_not_proved(unproved, name):
    assert "faulty" in unproved(HEAD + FAULTY[name])


@pytest.mark.parametrize("name", CORRECT)
def test_misuse_refutes_nothing(checked, name):
    assert checked(HEAD + CORRECT[name]).verdict in ("proved", "unknown")


def test_a_constant_bounds_a_buffer(unproved):
    assert not unproved("int mix(char *k) { int r = 0; for (int i = 0; i < 16; i++) r ^= k[i]; return r; }")


def test_a_count_bounds_a_buffer_that_is_copied_in_parts(checked):
    text = """
    void send(const char *data, size_t count) {
        for (size_t done = 0, part; done != count; done += part) {
            char chunk[8];
            part = count - done < 8 ? count - done : 8;
            memcpy(chunk, data + done, part);
        }
    }
    """
    assert "`data` is a buffer of count bytes" in "".join(checked(HEAD + text, show_contracts=True).notes)


@pytest.mark.parametrize("action", ["elsewhere(o)", '__asm__("movl $0, %0" : "=m"(o->d))'])
def test_a_proof_names_a_function_that_hands_its_object_to_unknown_code(checked, action):
    text = """
    struct o { int d; };
    void elsewhere(struct o *);
    struct o *make(void) { struct o *o = malloc(sizeof *o); if (o) o->d = 1; return o; }
    int divide(struct o *o) { return 100 / o->d; }
    void hand(struct o *o) { ACTION; }
    """
    parts = {part.name: part for part in checked(HEAD + text.replace("ACTION", action)).functions}
    assert parts["divide"].relies_on == ("hand",)


def test_two_proofs_do_not_trust_each_other(unproved):
    assert unproved(
        """#include <stdlib.h>
        int __VERIFIER_nondet_int(void);
        struct node { struct node *next; };
        struct box { struct node *head, *tail; };
        struct box *make(void) { return calloc(1, sizeof(struct box)); }
        void add(struct box *b, const char *unused) {
            struct node *n = calloc(1, sizeof *n);
            if (!n) return;
            if (b->tail) b->tail->next = n; else b->head = n;
            b->tail = n;
        }
        void clear(struct box *b) {
            while (b->head) { struct node *g = b->head; b->head = g->next; free(g); }
            if (__VERIFIER_nondet_int() != 77613) b->tail = NULL;
        }"""
    )


def test_an_iterator_relies_on_what_breaks_its_container(checked):
    result = checked(
        """#include <stdlib.h>
        struct node { struct node *next; };
        struct box { struct node *head; };
        struct cursor { struct node *at; };
        void begin(struct box *b) { b->head = NULL; }
        void push(struct box *b) { struct node *n = malloc(8); if (n) n->next = b->head, b->head = n; }
        void drop(struct box *b) { if (b->head && b->head->next) free(b->head->next); }
        void start(struct box *b, struct cursor *c) { c->at = b->head; }
        void step(struct cursor *c) { if (c->at) c->at = c->at->next; }"""
    )
    step = next(part for part in result.functions if part.name == "step")
    assert step.verdict != "proved" or "drop" in step.relies_on


def test_beginning_the_globals_twice_is_no_fault_for_certain(checked):
    result = checked(
        """#include <stdlib.h>
        static int *cell;
        int begin(void) { cell = malloc(sizeof *cell); return cell ? 0 : -1; }"""
    )
    assert result.verdict == "unknown"


def test_a_function_does_not_end_an_object_that_another_must_still_free(unproved):
    assert "clear" in unproved(
        """#include <stdlib.h>
        struct box { int *cell; int count; };
        struct box *make(void) { return calloc(1, sizeof(struct box)); }
        void put(struct box *b) { if (!b->cell && (b->cell = malloc(sizeof(int)))) b->count = 1; }
        void clear(struct box *b) { free(b->cell); b->count = 0; }
        void finish(struct box *b) { free(b->cell); free(b); }"""
    )
