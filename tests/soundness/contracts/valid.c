#include <stdlib.h>

struct node { struct node *next; int key; };
int counter;

/*@ requires \valid(p);
    ensures \list(\result, next);
    ensures *p == 1; */
struct node *may_be_a_global(int *p) { *p = 1; counter = 2; return NULL; }

static int far_down(struct node *x, struct node *p) {
    for (int n = 0; x; x = x->next, n += n < 40)
        if (x == p && n == 40) return *(int *)0;
    return 0;
}

/*@ requires \list(x, next) && \valid(p);
    ensures \list(x, next); */
int may_be_far_down(struct node *x, struct node *p) { return far_down(x, p); }

/*@ requires \list(x, next) && \cell(p);
    ensures \list(x, next) && \cell(p); */
int is_apart(struct node *x, struct node *p) { return far_down(x, p); }

/*@ requires \valid(p) && \list(p->next, next);
    ensures \list(p->next, next); */
int is_a_sentinel(struct node *p) { return far_down(p->next, p); }
