/* Lindstrom's traversal of a tree, with no stack and no tag. It comes to each fork three times and rotates
   its two links and the way back each time, which leaves them as they were. */
#include <stddef.h>

struct fork { int seen; struct fork *low, *high; };

/*@ requires \tree(top, low, high);
    requires \forall struct fork *f; f \in \nodes(top) ==> f->seen == 0;
    ensures structure: \tree(top, low, high);
    ensures preservation: \nodes(top) == \old(\nodes(top));
    ensures correctness: \forall struct fork *f; f \in \old(\nodes(top)) ==>
        f->low == \old(f->low) && f->high == \old(f->high) && f->seen == 1;
*/
void lindstrom(struct fork *top) {
    struct fork outside;
    struct fork *here = top;
    struct fork *back = &outside;
    while (here != NULL && here != &outside) {
        struct fork *ahead = here->low;
        here->low = here->high;
        here->high = back;
        here->seen = 1;
        if (ahead != NULL) {
            back = here;
            here = ahead;
        } else {
            back = NULL;
        }
    }
}
