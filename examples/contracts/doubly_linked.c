#include <stdlib.h>

struct link { struct link *before, *after; int key; };
struct deque { struct link *first, *last; };

/*@ requires \dlist(list, after, before);
    ensures shape: \dlist(\result, after, before);
    ensures cells: \nodes(\result) == \old(\nodes(list));
    ensures swapped: \forall struct link *l; l \in \old(\nodes(list)) ==>
        l->after == \old(l->before) && l->before == \old(l->after);
*/
struct link *mirror(struct link *list) {
    struct link *last = NULL;
    while (list) {
        last = list;
        list = last->after;
        last->after = last->before;
        last->before = list;
    }
    return last;
}

/*@ requires \valid(deque) && \dlseg(deque->first, deque->last, after, before);
    ensures \dlseg(deque->first, deque->last, after, before);
*/
void pop_last(struct deque *deque) {
    struct link *last = deque->last;
    if (!last)
        return;
    deque->last = last->before;
    if (deque->last)
        deque->last->after = NULL;
    else
        deque->first = NULL;
    free(last);
}

/*@ requires \cycle(ring, after);
    ensures \cycle(\result, after);
*/
struct link *predecessor(struct link *ring) {
    struct link *at = ring;
    while (at->after != ring)
        at = at->after;
    return at;
}
