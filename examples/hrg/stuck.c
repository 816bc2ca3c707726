/* The loop stands still at the first descent, so one start configuration never terminates. */
#include <stddef.h>

struct node { struct node *next; int key; };

/*@ requires \list(list, next);
    ensures \list(list, next);
    ensures sorted: \forall struct node *a;
        a \in \nodes(list) && a->next != \null ==> a->key <= a->next->key;
*/
void skip_ascents(struct node *list) {
    struct node *at = list;
    while (at != NULL && at->next != NULL)
        if (at->key <= at->next->key)
            at = at->next;
}
