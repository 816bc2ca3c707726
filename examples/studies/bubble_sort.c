/* Sorts a list by relinking neighbours that are out of order, until a whole pass finds none. */
#include <stddef.h>

struct link { int value; struct link *after; };

/*@ requires \list(head, after);
    ensures structure: \list(\result, after);
    ensures preservation: \nodes(\result) == \old(\nodes(head));
    ensures correctness: \forall struct link *cell; cell \in \nodes(\result) && cell->after != \null ==>
        cell->value <= cell->after->value;
*/
struct link *bubble_sort(struct link *head) {
    if (head == NULL)
        return NULL;
    int swapped;
    do {
        struct link *before = NULL;
        struct link *bubble = head;
        swapped = 0;
        while (bubble->after != NULL) {
            struct link *other = bubble->after;
            if (bubble->value <= other->value) {
                before = bubble;
                bubble = other;
            } else {
                bubble->after = other->after;
                other->after = bubble;
                if (before != NULL)
                    before->after = other;
                else
                    head = other;
                before = other;
                swapped = 1;
            }
        }
    } while (swapped);
    return head;
}
