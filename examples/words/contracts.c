#include <stdlib.h>

struct item { int key; struct item *next; };
struct stack { struct item *top; };

/*@ requires \list(list, next);
    ensures shape: \list(\result, next);
    ensures cells: \nodes(\result) == \old(\nodes(list));
    ensures turned: \forall struct item *i;
        i \in \old(\nodes(list)) && \old(i->next) != \null ==> \old(i->next)->next == i;
*/
struct item *reverse(struct item *list) {
    struct item *done = NULL;
    for (struct item *rest; list; list = rest) {
        rest = list->next;
        list->next = done;
        done = list;
    }
    return done;
}

/*@ requires \list(list, next);
    requires \forall struct item *i; i \in \nodes(list) && i->next != \null ==> i->key <= i->next->key;
    ensures shape: \list(\result, next);
    ensures sorted: \forall struct item *i;
        i \in \nodes(\result) && i->next != \null ==> i->key <= i->next->key;
*/
struct item *insert(struct item *list, int key) {
    struct item *item = malloc(sizeof *item), **link = &list;
    if (!item)
        return list;
    while (*link && (*link)->key < key)
        link = &(*link)->next;
    item->key = key;
    item->next = *link;
    *link = item;
    return list;
}

/*@ requires \valid(stack) && \list(stack->top, next) && stack->top != \null;
    ensures shape: \list(stack->top, next);
*/
void pop(struct stack *stack) {
    struct item *top = stack->top;
    stack->top = top->next;
    free(top);
}

/*@ requires \cycle(ring, next);
    ensures shape: \cycle(\result, next);
    ensures cells: \nodes(\result) == \old(\nodes(ring));
*/
struct item *last(struct item *ring) {
    struct item *item = ring;
    while (item->next != ring)
        item = item->next;
    return item;
}
