/* Each is false in a way that the provers leave out, so a proof must say what it assumes. */
#include <stdlib.h>

struct node { struct node *next; };
struct fork { struct fork *left, *right; };
int counter;

/*@ requires \valid(p);
    ensures \list(\result, next);
    ensures *p == 1; */
struct node *may_be_a_global(int *p) { *p = 1; counter = 2; return NULL; }

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right); */
void cuts_and_spins(struct fork *x) { if (x) { x->left = NULL; for (;;) {} } }
