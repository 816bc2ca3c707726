#include <stdlib.h>

struct node { struct node *next; int key; };
struct queue { struct node *first; int count; };

/*@ requires \list(from, next);
    ensures shape: \list(\result, next);
    ensures same: \nodes(\result) == \old(\nodes(from));
    ensures turned: \forall struct node *a;
        a \in \old(\nodes(from)) && \old(a->next) != \null ==> \old(a->next)->next == a;
    ensures keys: \forall struct node *a; a \in \nodes(\result) ==> a->key == \old(a->key);
*/
struct node *turn(struct node *from) {
    struct node *to = NULL;
    while (from != NULL) {
        struct node *after = from->next;
        from->next = to;
        to = from;
        from = after;
    }
    return to;
}

/*@ requires \list(from, next);
    ensures shape: \list(\result, next);
    ensures same: \nodes(\result) == \old(\nodes(from));
    ensures sorted: \forall struct node *a; a \in \nodes(\result) && a->next != \null ==> a->key <= a->next->key;
*/
struct node *sort(struct node *from) {
    struct node *to = NULL;
    while (from != NULL) {
        struct node *item = from;
        struct node *before = NULL;
        struct node *after = to;
        from = from->next;
        while (after != NULL && after->key < item->key) {
            before = after;
            after = after->next;
        }
        item->next = after;
        if (before == NULL)
            to = item;
        else
            before->next = item;
    }
    return to;
}

/*@ requires \list(from, next);
    requires \forall struct node *a; a \in \nodes(from) && a->next != \null ==> a->key <= a->next->key;
    ensures shape: \list(\result, next);
    ensures positive: \forall struct node *a; a \in \nodes(\result) ==> a->key > 0;
    ensures sorted: \forall struct node *a; a \in \nodes(\result) && a->next != \null ==> a->key <= a->next->key;
*/
struct node *drop_others(struct node *from) {
    struct node *kept = NULL;
    struct node *last = NULL;
    while (from != NULL) {
        struct node *item = from;
        from = from->next;
        if (item->key > 0) {
            if (kept == NULL)
                kept = item;
            last = item;
        } else {
            if (last != NULL)
                last->next = from;
            free(item);
        }
    }
    return kept;
}

/*@ requires \lseg(from, to, next);
    ensures shape: \lseg(from, to, next);
*/
void clear(struct node *from, struct node *to) {
    for (struct node *item = from; item != to; item = item->next)
        item->key = 0;
}

/*@ requires \valid(queue) && \list(queue->first, next) && \list(more, next);
    requires more != \null;
    ensures shape: \list(queue->first, next);
    ensures filled: queue->first != \null;
*/
void extend(struct queue *queue, struct node *more) {
    struct node *last = queue->first;
    if (last == NULL) {
        queue->first = more;
        return;
    }
    while (last->next != NULL)
        last = last->next;
    last->next = more;
}
