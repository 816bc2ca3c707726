#include "../include/cell.h"

/*@ requires \list(first, next);
    ensures shape: \list(first, next);
*/
void clear(struct cell *first) {
    struct cell *at = first;
    while (at) {
        at->mark = 0;
#ifdef TWICE
        at->mark = 7;
#endif
        at = at->next;
    }
}
