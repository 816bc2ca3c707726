/* Each is false in a way that the provers leave out, so a proof must say what it assumes. */
#include <stdlib.h>

struct fork { struct fork *left, *right; };

/*@ requires \graph(x, left, right);
    ensures \graph(x, left, right); */
void cuts_and_spins(struct fork *x) { if (x) { x->left = NULL; for (;;) {} } }
