/* Turns a list round in place, by moving its first cell onto a second list until none is left. */
#include <stddef.h>

struct link { int value; struct link *after; };

/*@ requires \list(rest, after);
    ensures structure: \list(\result, after);
    ensures preservation: \nodes(\result) == \old(\nodes(rest));
    ensures correctness: \forall struct link *cell; cell \in \old(\nodes(rest)) ==>
        \old(cell->after) == \null || \old(cell->after)->after == cell;
*/
struct link *reversal(struct link *rest) {
    struct link *turned = NULL;
    while (rest != NULL) {
        struct link *moved = rest;
        rest = moved->after;
        moved->after = turned;
        turned = moved;
    }
    return turned;
}
