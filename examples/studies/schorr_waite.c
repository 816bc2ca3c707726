/* The Deutsch-Schorr-Waite traversal of a tree. The path to the top is kept in reversed links, and the
   `stage` of each fork on it says which of its two links that is. */
#include <stddef.h>

enum { FRESH, IN_LOW, IN_HIGH, DONE };

struct fork { int stage; struct fork *low, *high; };

/*@ requires \tree(top, low, high);
    requires \forall struct fork *f; f \in \nodes(top) ==> f->stage == FRESH;
    ensures structure: \tree(top, low, high);
    ensures preservation: \nodes(top) == \old(\nodes(top));
    ensures correctness: \forall struct fork *f; f \in \old(\nodes(top)) ==>
        f->low == \old(f->low) && f->high == \old(f->high) && f->stage == DONE;
*/
void schorr_waite(struct fork *top) {
    struct fork *path = NULL;
    struct fork *here = top;
    while (path != NULL || (here != NULL && here->stage == FRESH)) {
        struct fork *last = here;
        if (here != NULL && here->stage == FRESH) {
            here = last->low;
            last->low = path;
            last->stage = IN_LOW;
            path = last;
        } else if (path->stage == IN_LOW) {
            here = path->high;
            path->high = path->low;
            path->low = last;
            path->stage = IN_HIGH;
        } else {
            here = path;
            path = here->high;
            here->high = last;
            here->stage = DONE;
        }
    }
}
