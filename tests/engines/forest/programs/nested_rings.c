#include "prelude.h"

struct link { struct link *next, *prev; };
struct item { int value; struct link link; };
struct group { struct link link, items; };

#define OWNER(type, pointer) ((struct type *)((char *)(pointer) - offsetof(struct type, link)))

static void add(struct link *head, struct link *n) {
    n->next = head;
    n->prev = head->prev;
    head->prev = n->prev->next = n;
}

static struct link *take_last(struct link *head) {
    struct link *n = head->prev;
    head->prev = n->prev;
    n->prev->next = head;
    return n;
}

int main(void) {
    struct link groups = {&groups, &groups};
    struct group *group;
    struct item *item;
    while (MAYBE) {
        add(&groups, &NEW(group)->link);
        group->items.next = group->items.prev = &group->items;
        while (MAYBE) add(&group->items, &NEW(item)->link);
    }
    while (groups.next != &groups) {
        group = OWNER(group, take_last(&groups));
        EITHER(while, if) (group->items.next != &group->items) free(OWNER(item, take_last(&group->items)));
        free(group);
    }
}
