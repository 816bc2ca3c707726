#include <stdlib.h>

struct node { struct node *next, *prev; int key; };

/*@ requires \dlist(from, next, prev);
    ensures shape: \dlist(\result, next, prev);
    ensures same: \nodes(\result) == \old(\nodes(from));
    ensures swapped: \forall struct node *a; a \in \old(\nodes(from)) ==> a->next == \old(a->prev);
*/
struct node *turn(struct node *from) {
    struct node *last = NULL;
    while (from != NULL) {
        struct node *after = from->next;
        from->next = from->prev;
        from->prev = after;
        last = from;
        from = after;
    }
    return last;
}

/*@ requires \dlseg(first, last, next, prev);
    ensures shape: \dlseg(first, last, next, prev);
    ensures cleared: \forall struct node *a; a \in \nodes(first) ==> a->key == 0;
*/
void clear_backwards(struct node *first, struct node *last) {
    for (struct node *item = last; item != NULL; item = item->prev)
        item->key = 0;
}

/*@ requires \list(first, next);
    ensures shape: \dlist(first, next, prev);
*/
void link_back(struct node *first) {
    struct node *before = NULL;
    for (struct node *item = first; item != NULL; item = item->next) {
        item->prev = before;
        before = item;
    }
}

/*@ requires \dlist(first, next, prev);
    ensures shape: \dlist(\result, next, prev);
*/
struct node *remove_zero(struct node *first) {
    struct node *item = first;
    while (item != NULL && item->key != 0)
        item = item->next;
    if (item == NULL)
        return first;
    if (item->prev != NULL)
        item->prev->next = item->next;
    else
        first = item->next;
    if (item->next != NULL)
        item->next->prev = item->prev;
    free(item);
    return first;
}
