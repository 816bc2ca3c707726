#include <stddef.h>

struct node { struct node *next, *prev; int seen; };

/*@ requires \dlist(list, next, prev);
    ensures structure: \dlist(\result, next, prev);
    ensures preservation: \nodes(\result) == \old(\nodes(list));
    ensures swapped: \forall struct node *a; a \in \old(\nodes(list)) ==>
        a->seen == 1 && a->next == \old(a->prev) && a->prev == \old(a->next);
*/
struct node *mirror(struct node *list) {
    struct node *last = NULL;
    while (list != NULL) {
        last = list;
        list = last->next;
        last->next = last->prev;
        last->prev = list; // fault: last->prev = NULL;
        last->seen = 1; // fault: if (list == NULL || last->next == NULL) last->seen = 1;
    }
    return last;
}
