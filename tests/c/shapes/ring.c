/* An intrusive ring whose head is on the stack, emptied from both ends. */
#include "../drive.h"
struct link { struct link *next, *prev; };
struct item { char *name; struct link link; };
static void drop(struct link *l) {
    struct item *item = (struct item *)((char *)l - offsetof(struct item, link));
    l->prev->next = l->next;
#ifndef FAULT
    l->next->prev = l->prev;
#endif
    free(item->name);
    free(item);
}
int main(void) {
    struct link head = { &head, &head };
    while (ANY) {
        struct item *item = NEW(struct item);
        item->name = ANY ? strdup("name") : NULL;
        item->link = (struct link){ head.next, &head };
        head.next->prev = &item->link;
        head.next = &item->link;
    }
    while (head.next != &head) drop(ANY ? head.next : head.prev);
    return 0;
}
