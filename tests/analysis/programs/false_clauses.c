/* In each function the clause named `wrong` is false, and the one named `right` is true. */
#include <stdlib.h>
#include <string.h>

extern int __VERIFIER_nondet_int(void);
extern unsigned __VERIFIER_nondet_uint(void);
#define EACH(p, x) for (struct node *p = x; p; p = p->next)

struct node { struct node *next; int key; };
struct plain { struct plain *next; unsigned key; };
struct narrow_first { struct narrow_first *next; union { char low; int whole; } as; };
struct wide_first { struct wide_first *next; union { int whole; char low; } as; };
struct signs { struct signs *next; union { int whole; unsigned positive; } as; };
struct side { struct side *next, *other; int key; };
struct twin { struct twin *next, *prev; };
struct fork { struct fork *left, *right; };

/*@ requires \list(x, next);
    requires \forall struct node *a; a \in \nodes(x) ==> a->next == \null || a->key <= a->next->key;
    ensures \list(x, next);
    ensures right: \forall struct node *a; a \in \nodes(x) ==> a->next == \null || a->key <= a->next->key; */
void stays_sorted(struct node *x) { EACH(p, x) {} }

/*@ requires \list(x, next);
    requires \forall struct node *a; a \in \nodes(x) ==> a->next == \null || a->key <= a->next->key;
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->next == \null || a->key <= a->next->key; */
void key_written_as_unsigned(struct node *x) { EACH(p, x) *(unsigned *)&p->key = __VERIFIER_nondet_uint(); }

/*@ requires \list(x, next);
    requires \forall struct node *a; a \in \nodes(x) ==> a->next == \null || a->key <= a->next->key;
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->next == \null || a->key <= a->next->key; */
void one_key_written_as_a_byte(struct node *x) {
    if (x && x->next) ((char *)&x->next->key)[3] = __VERIFIER_nondet_int();
    while (__VERIFIER_nondet_int()) {}
}

/*@ requires \list(x, next) && \list(y, next);
    requires \forall struct node *a; a \in \nodes(x) ==> a->next == \null || a->key <= a->next->key;
    requires \forall struct plain *a; a \in \nodes(y) ==> a->next == \null || a->key <= a->next->key;
    ensures \list(x, next) && \list(y, next);
    ensures wrong: \result != 0; */
int order_of_another_type(struct node *x, struct plain *y) {
    return !y || !y->next || *(int *)&y->key <= *(int *)&y->next->key;
}

/*@ requires \list(x, next);
    requires \forall struct narrow_first *a; a \in \nodes(x) ==> a->as.low == 0;
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int byte_is_not_the_word(struct narrow_first *x) { return x ? x->as.whole : 0; }

/*@ requires \list(x, next);
    requires \forall struct wide_first *a; a \in \nodes(x) ==> a->as.low == 0;
    ensures \list(x, next);
    ensures wrong: \result == 0; */
int byte_is_not_the_first_word(struct wide_first *x) { return x ? x->as.whole : 0; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct wide_first *a; a \in \nodes(x) ==> a->as.whole == 0; */
void byte_is_cleared(struct wide_first *x) { for (; x; x = x->next) x->as.low = 0; }

/*@ requires \list(x, next);
    requires \forall struct signs *a; a \in \nodes(x) ==> a->next == \null || a->as.positive <= a->next->as.positive;
    ensures \list(x, next);
    ensures wrong: \result != 0; */
int order_of_the_second_member(struct signs *x) { return !x || !x->next || x->as.whole <= x->next->as.whole; }

/*@ requires \list(x, next);
    requires \forall struct signs *a; a \in \nodes(x) ==> a->next == \null || a->as.whole <= a->next->as.whole;
    ensures \list(x, next);
    ensures wrong: \result != 0; */
int order_of_the_first_member(struct signs *x) { return !x || !x->next || x->as.positive <= x->next->as.positive; }

/*@ requires \list(x, next);
    requires \forall struct node *a; a \in \nodes(x) ==> ((struct plain *)a)->key > 5;
    ensures \list(x, next);
    ensures wrong: \result != 0; */
int bound_through_a_cast(struct node *x) { return !x || x->key > 5; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> ((struct plain *)a)->key < 5; */
void goal_through_a_cast(struct node *x) { EACH(p, x) p->key = -1; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct signs *a; a \in \nodes(x) ==> a->as.positive == \old(a->as.whole); */
void kept_as_another_member(struct signs *x) {}

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->key == \old(a->key); */
void key_filled(struct node *x) { EACH(p, x) memset(&p->key, 0, 1); }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct node *a; a \in \old(\nodes(x)) ==> a->key == \old(a->key); */
void cell_copied(struct node *x) { if (x && x->next) { struct node *n = x->next; *x = *n; x->next = n; } }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \forall struct side *a; a \in \nodes(x) ==> a->other == \old(a->other); */
void side_link_cleared(struct side *x) { for (; x; x = x->next) x->other = NULL; }

/*@ requires \list(x, next) && \list(y, next);
    ensures \list(x, next) && \list(y, next);
    ensures wrong: \forall struct side *a; a \in \nodes(x) ==> a->key == 0; */
void nodes_along_a_side_link(struct side *x, struct side *y) { for (; x; x = x->next) { x->key = 0; x->other = y; } }

/*@ requires \lseg(x, y, next) && \list(z, next) && x != y;
    ensures \lseg(x, y, next) && \list(z, next);
    ensures wrong: \forall struct node *a; a \in \nodes(x) ==> a->key == 0; */
void nodes_beyond_a_loose_end(struct node *x, struct node *y, struct node *z) { for (; x != y; x = x->next) x->key = 0; }

/*@ requires \list(x, next) && \list(z, next) && y == z;
    ensures \list(x, next) && \list(z, next);
    ensures wrong: \forall struct node *a; a \in \nodes(y) ==> a->key == 0; */
void nodes_of_an_alias(struct node *x, struct node *y, struct node *z) {}

/*@ requires \list(x, next) && \list(y, next);
    requires \forall struct side *a; a \in \nodes(x) ==> a->other == y;
    ensures \list(x, next) && \list(y, next);
    ensures wrong: \forall struct side *a; a \in \old(\nodes(x)) ==> a->key == 0; */
void old_nodes_along_required_links(struct side *x, struct side *y) { for (; x; x = x->next) x->key = 0; }

/*@ requires \list(x, next) && \cell(y);
    ensures \list(x, next) && \cell(y);
    ensures wrong: \forall struct side *a; a \in \nodes(x) ==> a->key == 0; */
void nodes_along_a_computed_link(struct side *x, struct side *y) {
    size_t mask = 255;
    for (; x; x = x->next) { x->key = 0; x->other = (struct side *)((size_t)y ^ mask ^ mask); }
}

/*@ requires \list(x, next) && \cell(y);
    ensures \list(x, next) && \cell(y);
    ensures wrong: \forall struct side *a; a \in \nodes(x) ==> a->key == 0; */
void nodes_along_a_link_copied_by_bytes(struct side *x, struct side *y) {
    struct side *copy = y;
    char *from = (char *)&copy, *to = x ? (char *)&x->other : from;
    to[0] = from[0]; to[1] = from[1]; to[2] = from[2]; to[3] = from[3];
    to[4] = from[4]; to[5] = from[5]; to[6] = from[6]; to[7] = from[7];
    for (; x; x = x->next) x->key = 0;
}

/*@ requires \list(x, next) && \list(y, next) && x != \null && x->other == y;
    ensures \list(x, next) && \list(y, next);
    ensures wrong: \forall struct side *a; a \in \nodes(x) ==> a->key == 0; */
void nodes_along_a_required_link(struct side *x, struct side *y) { for (; x; x = x->next) x->key = 0; }

/*@ requires \list(x, next);
    ensures \list(\result, next);
    ensures wrong: \nodes(\result) == \old(\nodes(x)); */
struct node *one_more(struct node *x) { struct node *n = calloc(1, sizeof *n); if (!n) return x; n->next = x; return n; }

/*@ requires \list(x, next);
    ensures wrong: \list(\result, next); */
struct node *short_cell(struct node *x) { struct node **n = malloc(sizeof *n); if (!n) return x; *n = x; return (void *)n; }

/*@ requires \list(x, next);
    ensures wrong: \list(x, next); */
void local_tail(struct node *x) { struct node tail = {NULL, 0}; EACH(p, x) if (!p->next) { p->next = &tail; break; } }

/*@ requires \list(x, next);
    ensures wrong: \list(x, next); */
void tail_is_a_number(struct node *x) { EACH(p, x) if (!p->next) { p->next = (void *)(size_t)__VERIFIER_nondet_uint(); break; } }

/*@ requires \list(x, next);
    ensures wrong: \list(x, next); */
void far_loop(struct node *x) { EACH(p, x) if (!p->next && p != x && p != x->next) { p->next = x->next->next; break; } }

/*@ requires \list(x, next) && \list(y, next);
    ensures wrong: \list(x, next) && \list(y, next); */
void shared_tail(struct node *x, struct node *y) { EACH(p, x) if (!p->next && y && y->next) { p->next = y->next->next; break; } }

/*@ requires \dlist(x, next, prev);
    ensures wrong: \dlist(x, next, prev); */
void last_points_far_back(struct twin *x) { for (struct twin *p = x; p; p = p->next) if (!p->next && p != x) p->prev = x; }

/*@ requires \tree(x, left, right);
    ensures wrong: \tree(x, left, right); */
void cousins_meet(struct fork *x) {
    struct fork *p = x;
    if (!x || !x->left || !x->right) return;
    while (p->left) p = p->left;
    p->left = x->right->right;
}

/*@ requires \list(x, next);
    ensures \list(x, next);
    temporal wrong: \eventually(\terminated); */
void callee_aborts(struct node *x) { if (x && x->key) abort(); }

static void spin(struct node *x) { while (x->key) {} }

/*@ requires \list(x, next);
    ensures \list(x, next);
    temporal wrong: \eventually(\terminated); */
void callee_spins(struct node *x) { if (x) spin(x); }

/*@ requires \list(x, next);
    ensures \list(x, next);
    temporal wrong: \always(x == \null || x->key == \old(x->key)); */
void key_blinks(struct node *x) { if (x) { int key = x->key; x->key = 0; x->key = key; } }

/*@ shape even(struct node *x) = x == \null || \cell(x) && \cell(x->next) && even(x->next->next);
    shape upto(struct node *x, struct node *y) = x == y || x != y && \cell(x) && upto(x->next, y);
    shape aimed(struct side *x, struct side *y) = x == \null || \cell(x) && x->other == y && aimed(x->next, y);
    shape apart(struct side *x, struct side *y) = x == \null || x != y && \cell(x) && apart(x->next, y);
    lemma untrue: \forall struct node *x; \cell(x) && even(x->next) ==> even(x);
*/

/*@ requires even(x);
    ensures \list(\result, next);
    ensures wrong: even(\result); */
struct node *false_lemma(struct node *x) { struct node *n = malloc(sizeof *n); if (!n) return x; n->next = x; return n; }

/*@ requires even(x);
    ensures \list(x, next);
    ensures wrong: even(x); */
void last_is_dropped(struct node *x) { EACH(p, x) if (p->next && !p->next->next) { free(p->next); p->next = NULL; } }

/*@ requires \list(x, next) && x != \null;
    ensures \list(x, next);
    ensures wrong: upto(x, \result) && upto(\result, \null) && \cell(\result); */
struct node *cell_counted_twice(struct node *x) { while (x->next) x = x->next; return x; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: apart(x, \result); */
struct side *parameter_is_inside(struct side *x) { while (x && x->next && __VERIFIER_nondet_int()) x = x->next; return x; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: apart(x, y); */
void parameter_is_open(struct side *x, struct side *y) { if (x && x == y) abort(); }

/*@ requires aimed(x, y);
    ensures \list(x, next);
    ensures wrong: aimed(x, y); */
void one_aims_elsewhere(struct side *x, struct side *y) { if (x && x->next && x->next->next) x->next->next->other = NULL; }

/*@ requires aimed(x, y);
    ensures aimed(x, y);
    ensures wrong: \result == 0; */
int aim_is_a_cell(struct side *x, struct side *y) { return x && x->next && x->other == x->next; }

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right);
    ensures wrong: \tree(x, left, right); */
void graph_is_no_tree(struct fork *x) {}

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right);
    ensures wrong: \forall struct fork *a; a \in \nodes(x) ==> a->left == \old(a->left); */
void graph_is_turned(struct fork *x) { if (x && x->left) { struct fork *p = x->left, *l = p->left; p->left = p->right; p->right = l; } }

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right);
    ensures wrong: \result == 0; */
int graph_has_a_cycle(struct fork *x) { return x && x->left && x->left != x && x->left->right && x->left->right->left == x->left; }

/*@ requires \cycle(x, next);
    ensures \cycle(x, next);
    ensures wrong: \cycle(x, next) && \cycle(\result, next); */
struct node *one_ring_twice(struct node *x) { return x->next; }

/*@ requires \dlseg(x, y, next, prev) && x != \null;
    ensures \dlist(x, next, prev);
    ensures wrong: \dlseg(x, \result, next, prev); */
struct twin *last_but_one(struct twin *x, struct twin *y) { return y->prev ? y->prev : y; }

/*@ requires \list(x, next);
    ensures \list(x, next);
    ensures wrong: \lseg(x, \result, next); */
struct node *end_is_elsewhere(struct node *x) { return x ? calloc(1, sizeof *x) : x; }
