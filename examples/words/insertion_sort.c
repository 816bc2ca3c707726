// Sorts a list of any length, and checks the result.
#include <assert.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

struct item { int key; struct item *next; };

static void insert(struct item **link, struct item *item) {
    while (*link && (*link)->key <= item->key)
        link = &(*link)->next;
    item->next = *link;
    *link = item;
}

int main(void) {
    struct item *unsorted = NULL, *sorted = NULL;
    while (__VERIFIER_nondet_int()) {
        struct item *item = malloc(sizeof *item);
        if (!item)
            break;
        item->key = __VERIFIER_nondet_int();
        item->next = unsorted;
        unsorted = item;
    }
    while (unsorted) {
        struct item *item = unsorted;
        unsorted = item->next;
        insert(&sorted, item);
    }
    while (sorted) {
        struct item *item = sorted;
        sorted = item->next;
        assert(!sorted || item->key <= sorted->key);
        free(item);
    }
}
