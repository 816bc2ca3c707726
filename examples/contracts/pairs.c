/* The loop takes two cells a round, so `\list` is too weak a precondition: it admits odd lengths. */
#include <stddef.h>

struct cell { struct cell *next; };

/*@ shape even(struct cell *x) = x == \null || (\cell(x) && odd(x->next));
    shape odd(struct cell *x) = \cell(x) && even(x->next);

    lemma even_is_a_list: \forall struct cell *x; even(x) ==> \list(x, next);
*/

/*@ requires even(x);
    ensures \list(x, next);
*/
struct cell *last_pair(struct cell *x) {
    struct cell *pair = NULL;
    while (x) {
        pair = x;
        x = x->next->next;
    }
    return pair;
}
