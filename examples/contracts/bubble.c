/* Bubble sort by relinking. -DFAULT=1, 2 or 3 inverts the test, never swaps, or stalls at a swap. */
#include <stddef.h>

struct card { int rank; struct card *under; };

/*@ requires \list(pile, under);
    ensures shape: \list(\result, under);
    ensures cells: \nodes(\result) == \old(\nodes(pile));
    ensures sorted: \forall struct card *c; c \in \nodes(\result) && c->under != \null
        ==> c->rank <= c->under->rank;
*/
struct card *sort(struct card *pile) {
    for (int again = pile != NULL; again;) {
        again = 0;
        struct card *above = NULL, *card = pile;
        while (card->under) {
            struct card *lower = card->under;
#if FAULT == 1
            if (card->rank < lower->rank) {
#elif FAULT == 2
            if (0) {
#else
            if (card->rank > lower->rank) {
#endif
#if FAULT != 3
                card->under = lower->under;
                lower->under = card;
                if (above)
                    above->under = lower;
                else
                    pile = lower;
                above = lower;
                again = 1;
#endif
            } else {
                above = card;
                card = lower;
            }
        }
    }
    return pile;
}
