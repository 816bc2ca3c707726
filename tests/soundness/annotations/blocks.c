/* `\initialized`, `malloc` and `free`. */
#include <stdlib.h>
struct pair { int first, second; };
struct box { int *content; };

/*@ requires \valid(p); assigns *p; ensures \initialized(p); */
void set_ok(int *p) { *p = 0; }

/*@ ensures \true; */
void local_ok(void) { int x, y; set_ok(&x); set_ok(&y); /*@ assert \initialized(&x) && \initialized(&y); */ }

/*@ ensures \true; */
void local_bad(void) { struct pair p; p.first = 1; /*@ assert \initialized(&p); */ }

/*@ requires \valid(p); ensures \initialized(p); */
void one_branch_weak(int *p, int c) { if (c) *p = 0; }

/*@ requires \valid(p) && \initialized(p); ensures \initialized(p); */
void copied_over_bad(struct pair *p) { struct pair q; *p = q; }

/*@ requires \valid(a + (0 .. n - 1)) && n >= 0; ensures \initialized(a + (0 .. n - 1)); */
void array_ok(int *a, int n) {
    /*@ loop invariant 0 <= i <= n; loop assigns i, a[0 .. n - 1]; loop variant n - i; */
    for (int i = 0; i < n; i++) a[i] = i;
}

/*@ allocates \result; assigns \nothing; ensures \result == \null || (\fresh(\result, sizeof(int)) && *\result == v); */
int *make_ok(int v) { int *p = malloc(sizeof *p); if (p) *p = v; return p; }

/*@ requires p == \null || \freeable(p); frees p; assigns \nothing; ensures p == \null || \allocable(p); */
void drop_ok(int *p) { free(p); }

/*@ requires \valid(q); allocates \nothing; ensures *q == \old(*q) && (\result == 0 || \result == 4); */
int both_ok(int *q) { int *p = make_ok(4); int r = p ? *p : 0; drop_ok(p); return r; }

/*@ ensures \true; */
int after_free_bad(void) { int *p = make_ok(4); if (!p) return 0; drop_ok(p); return *p; }

/*@ ensures \true; */
void twice_bad(void) { int *p = malloc(4); free(p); free(p); }

/*@ ensures \true; */
void leak_bad(void) { malloc(0); }

/*@ ensures \true; */
void leak_of_a_callee_bad(void) { make_ok(1); }

/*@ allocates \nothing; */
int *unlisted_unknown(void) { return malloc(sizeof(int)); }

/*@ requires \freeable(p); frees \nothing; */
void frees_unlisted_unknown(int *p) { free(p); }

/*@ requires 0 < n < 100; ensures \result != \null ==> \valid(\result + (0 .. n - 1)) && \result[n - 1] == 0; */
int *zeros_ok(int n) { return calloc(n, sizeof(int)); }

/*@ requires \valid(b); ensures b->content == \null || \valid(b->content); */
void held_ok(struct box *b) { b->content = malloc(sizeof(int)); }

/*@ ensures \result != \null ==> \valid(\result + 1); */
int *too_small_bad(void) { return malloc(sizeof(int)); }

/*@ inductive ends{L}(struct link *l) {
      case none{L}: ends(\null);
      case more{L}: \forall struct link *l; \valid(l) && ends(l->next) ==> ends(l); } */
struct link { struct link *next; };

/*@ requires ends(l); assigns \nothing; ensures ends(\result); */
struct link *push_ok(struct link *l) { struct link *n = malloc(sizeof *n); if (!n) abort(); n->next = l; return n; }

/*@ requires ends(l) && l != \null; ensures ends(l); */
void ring_weak(struct link *l) { l->next = l; }
