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
struct flags { struct flags *next; unsigned low : 1, high : 1; };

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
    ensures wrong: \forall struct flags *a; a \in \nodes(x) ==> a->high == 1; */
void other_bit(struct flags *x) { for (; x; x = x->next) { x->high = 0; x->low = 1; } }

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
