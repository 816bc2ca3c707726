#include <stdlib.h>

struct node { struct node *next; int value; };
struct queue { struct node *head; unsigned long size; };
struct fork { int done; struct fork *second, *first; };
struct node *top;

/*@ shape lasso(struct node *x) = \exists struct node *knot; \lseg(x, knot, next) && \cycle(knot, next); */

//@ requires \list(x, next); ensures \list(x, next) && \result == \length(x, next); assigns \nothing;
unsigned long length(struct node *x) {
    unsigned long count = 0;
    for (; x; x = x->next) count++;
    return count;
}

//@ requires \list(top, next); ensures \list(top, next);
void pop(void) {
    struct node *first = top;
    if (first) { top = first->next; free(first); }
}

/*@ requires \valid(q) && \list(q->head, next) && q->size == \length(q->head, next);
    ensures \list(q->head, next) && q->size == \length(q->head, next);
    ensures q->size <= \old(q->size); */
void dequeue(struct queue *q) {
    if (q->size) { struct node *first = q->head; q->head = first->next; q->size--; free(first); }
}

//@ requires \lseg(x, y, next); ensures \lseg(x, y, next);
void clear_up_to(struct node *x, struct node *y) {
    for (; x != y; x = x->next) x->value = 0;
}

//@ requires \list(x, next); ensures \list(x, next); assigns \nodes(x)->value;
void clear(struct node *x) {
    for (; x; x = x->next) x->value = 0;
}

/*@ requires \list(x, next) && \forall struct node *a; a \in \nodes(x) ==> a->value > 0;
    ensures \list(x, next); */
void divide(struct node *x) {
    for (; x; x = x->next) x->value = 100 / x->value;
}

/*@ requires \list(x, next); ensures \list(x, next);
    behavior any: ensures \result == \null || (\result \in \nodes(x) && \result->value == key);
    behavior none: assumes x == \null; ensures \result == \null; */
struct node *find(struct node *x, int key) {
    while (x && x->value != key) x = x->next;
    return x;
}

// Only the entailment prover can find the knot.
//@ requires lasso(x); ensures lasso(x);
void touch(struct node *x) { x->value = 1; }

/*@ requires \tree(root, first, second);
    ensures \tree(root, first, second) && \nodes(root) == \old(\nodes(root));
    ensures \forall struct fork *f; f \in \nodes(root) ==>
        f->done == 1 && f->first == \old(f->first) && f->second == \old(f->second); */
void rotate_thrice(struct fork *root) {
    struct fork stop, *from = &stop, *at = root;
    while (root && at != &stop) {
        struct fork *to = at->first;
        at->first = at->second;
        at->second = from;
        at->done = 1;
        from = to ? at : NULL;
        at = to ? to : at;
    }
}

//@ ensures \result == \null || (\cell(\result) && \result->next == \null);
struct node *make(void) { return calloc(1, sizeof(struct node)); }

//@ requires spare != \null ==> \cell(spare);
void discard(struct node *spare) { free(spare); }

//@ ensures \result != \null ==> \cell(\result);
struct node *obtain(void);

//@ requires \list(x, next); ensures \list(\result, next);
struct node *grow(struct node *x) {
    struct node *first = obtain();
    if (!first) return x;
    first->next = x;
    return first;
}
