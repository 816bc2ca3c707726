/* Each `unsafe_` function has a fault. In each other function, the clause named `wrong` is false. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);
struct node { struct node *next; int key; };
struct fork { struct fork *left, *right; };
struct node anchor, *spare;
int counter;
const int limit = 5;

/*@ requires \lseg(x, y, next);
    ensures \lseg(x, y, next);
    ensures wrong: \result == 0; */
int end_is_a_number(struct node *x, struct node *y) { return y == (struct node *)1; }

/*@ requires \lseg(x, y, next);
    ensures \lseg(x, y, next);
    ensures wrong: \result == 0; */
int end_is_a_global(struct node *x, struct node *y) { return y == &anchor; }

/*@ requires \lseg(x, y, next) && \list(z, next);
    ensures \lseg(x, y, next) && \list(z, next);
    ensures wrong: \result == 0; */
int end_is_another_root(struct node *x, struct node *y, struct node *z) { return z && y == z; }

/*@ requires \lseg(x, y, next) && \list(z, next);
    ensures \lseg(x, y, next) && \list(z, next);
    ensures wrong: \result == 0; */
int end_is_inside_another(struct node *x, struct node *y, struct node *z) { return z && z->next && y == z->next; }

/*@ requires \lseg(x, y, next);
    ensures \lseg(x, y, next);
    ensures wrong: \result == 0; */
int end_is_a_parameter(struct node *x, struct node *y, struct node *z) { return z && y == z; }

/*@ requires \lseg(x, y, next);
    ensures \lseg(x, y, next);
    ensures wrong: \result == 0; */
int end_is_allocated(struct node *x, struct node *y) {
    struct node *n = malloc(sizeof *n);
    int same = n && n == y;
    free(n);
    return same;
}

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int open_parameter_is_a_cell(struct node *x, struct node *y) { return x && x == y; }

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right); */
void unsafe_cut_before_abort(struct fork *x) { if (x) { x->left = NULL; abort(); } }

/*@ requires \list(x, next) && x != \null;
    ensures \list(x, next);
    ensures \result == \old(x->next); */
struct node *unsafe_old_link(struct node *x) { x->next = NULL; abort(); }

/*@ requires \list(x, next) && x != \null;
    ensures \list(x, next);
    ensures \forall struct node *a; a \in \nodes(x) ==> a->next == \old(a->next); */
void unsafe_old_links(struct node *x) { x->next = NULL; abort(); }

/*@ requires \list(x, next) && x != \null;
    ensures \list(x, next);
    ensures \result == \old(x->next); */
struct node *unsafe_old_link_return(struct node *x) { if (x->next && x->next->next) { struct node *n = x->next; x->next = n->next; n->next = 0; return 0; } return x->next; }

/*@ requires \list(x, next);
    ensures \result != x; */
struct node *unsafe_param_return(struct node *x) { return NULL; }

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right); */
void unsafe_cut_loop_return(struct fork *x) { if (x) { x->left = NULL; while (__VERIFIER_nondet_int()) {} } }

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right); */
void unsafe_graph_malloc(struct fork *x) { while (__VERIFIER_nondet_int()) { malloc(sizeof *x); } }

/*@ requires \list(x, next);
    ensures \list(\result, next);
    ensures wrong: \nodes(\result) == \old(\nodes(x)); */
struct node *replace_head(struct node *x) { if (!x) return x; struct node *n = x->next; free(x); x = malloc(sizeof *x); if (!x) abort(); x->next = n; return x; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->key == \old(a->key); */
void bytewrite(struct node *x) { for (; x; x = x->next) ((char *)&x->key)[1] = 0; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->key >= \old(a->key); */
void bump(struct node *x) { for (; x; x = x->next) x->key++; }

/*@ requires \list(x, next);
    requires \forall struct node *a; a \in \nodes(x) ==> a->next != \null ==> a->key <= a->next->key;
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->next != \null ==> a->key <= a->next->key; */
void bump_sorted(struct node *x) { for (; x; x = x->next) x->key++; }

/*@ requires \list(x, next);
    requires \forall struct node *a; a \in \nodes(x) ==> a->key > 0;
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->key > 0; */
void bump_positive(struct node *x) { for (; x; x = x->next) x->key++; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int global_open(struct node *x) { return counter; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int global_const(struct node *x) { return limit; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int static_local(struct node *x) { static int calls; return calls++; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: counter == \old(counter); */
void global_old(struct node *x) { for (; x; x = x->next) counter = 1; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int global_alias(struct node *x) { return x && spare == x; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == k; */
int param_changed(struct node *x, int k) { k = 3; return k; }

/*@ requires \list(x, next) && x != \null;
    ensures wrong: \list(x, next);
    ensures \list(\result, next); */
struct node *freed_root(struct node *x) { struct node *n = x->next; free(x); return n; }

/*@ requires \list(x, next);
    ensures wrong: \list(x, next) && \list(\result, next); */
struct node *overlap(struct node *x) { return x ? x->next : x; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result->key == \result->key; */
struct node *null_read(struct node *x) { return x; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result < 0 || \result == 0; */
unsigned unsigned_result(struct node *x) { return -1; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == u; */
int mixed_sign(struct node *x, unsigned u) { return u; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == u; */
char narrow(struct node *x, int u) { return u; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \length(x, next) == \old(\length(x, next)); */
void drop_second(struct node *x) { if (x && x->next) { struct node *n = x->next; x->next = n->next; free(n); } }

/*@ requires \list(x, next);
    ensures \list(x, next); */
void body_assert(struct node *x) { for (; x; x = x->next) {
    //@ assert wrong: x->next != \null;
} }

/*@ requires \list(x, next);
    ensures \list(x, next); */
void scramble(struct node *x);

/*@ requires \list(x, next) && x != \null;
    ensures \list(x, next);
    ensures wrong: x->key == \old(x->key); */
void callee_key(struct node *x) { scramble(x); }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: counter == 1; */
void callee_global(struct node *x) { counter = 1; scramble(x); }

/*@ requires \list(x, next);
    ensures \list(x, next); */
void unsafe_callee_stale(struct node *x) { if (x && x->next) { struct node *n = x->next; scramble(x); n->key = 1; } }

/*@ requires \lseg(x, y, next) && \lseg(y, z, next);
    ensures \lseg(x, y, next) && \lseg(y, z, next);
    ensures wrong: \result == 0; */
int lasso(struct node *x, struct node *y, struct node *z) { return x != y && x == z; }

/*@ requires \lseg(x, y, next) && \lseg(y, z, next);
    ensures wrong: \lseg(x, z, next);
    ensures \lseg(x, y, next) && \lseg(y, z, next); */
void join(struct node *x, struct node *y, struct node *z) { }

/*@ requires \lseg(x, y, next);
    ensures \lseg(x, y, next);
    ensures wrong: \result == 0; */
int interior(struct node *x, struct node *y) { return x != y && (void *)y == (void *)&x->key; }

/*@ shape seg(struct node *x, struct node *y) = x == y || (\cell(x) && seg(x->next, y)); */

/*@ requires seg(x, y);
    ensures seg(x, y);
    ensures wrong: \result == 0; */
int user_end(struct node *x, struct node *y) { return y == &anchor; }

/*@ requires \cycle(x, next);
    ensures \cycle(x, next);
    ensures wrong: x->next != x; */
void ring(struct node *x) { }

/*@ requires \tree(x, left, right);
    ensures wrong: \tree(x, left, right);
    ensures \graph(x, left, right); */
void share(struct fork *x) { if (x && !x->left) x->left = x->right; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: !(y \in \nodes(x)); */
void member(struct node *x, struct node *y) { }

/*@ requires \list(x, next) && \list(y, next);
    ensures \list(x, next) && \list(y, next);
    ensures wrong: x != y; */
void both_null(struct node *x, struct node *y) { }

/*@ requires \list(x, next) && x != \null;
    ensures \list(\result, next);
    ensures wrong: \result != x; */
struct node *reuse(struct node *x) { struct node *n = x->next; free(x); x = malloc(sizeof *x); if (!x) abort(); x->next = n; return x; }

/*@ requires \list(x, next);
    ensures \list(\result, next);
    ensures wrong: \forall struct node *a; a \in \old(\nodes(x)) ==> a->key == \old(a->key); */
struct node *freed_forall(struct node *x) { if (!x) return x; struct node *n = x->next; free(x); return n; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int two_open(struct node *x, struct node *y, struct node *z) { return y && y == z; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int open_global(struct node *x, struct node *y) { return y == &anchor; }

/*@ requires \lseg(x, y, next);
    ensures \lseg(x, y, next);
    ensures wrong: y != &anchor; */
void clause_global(struct node *x, struct node *y) { }

/*@ requires \lseg(x, y, next) && \lseg(z, w, next);
    ensures \lseg(x, y, next) && \lseg(z, w, next);
    ensures wrong: \result == 0; */
int two_ends(struct node *x, struct node *y, struct node *z, struct node *w) { return y && y == w && x != y && z != w; }

/*@ requires \list(x, next) && x != \null;
    ensures \list(x, next); */
void unsafe_old_assert(struct node *x) {
//@ assert \at(x->next, Pre) == x->next;
x->next = 0; abort(); }

/*@ requires \list(x, next) && x != \null;
    ensures \list(x, next);
    ensures \result == \old(x->next); */
struct node *unsafe_old_spin(struct node *x) { x->next = NULL; for (;;) {} }

/*@ requires \list(anchor.next, next);
    ensures \list(anchor.next, next);
    ensures \result == \old(anchor.next); */
struct node *unsafe_old_global(void) { anchor.next = NULL; abort(); }
