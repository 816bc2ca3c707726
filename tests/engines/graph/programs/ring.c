#include <assert.h>
#include <stdlib.h>
#include <string.h>

extern int __VERIFIER_nondet_int(void);

/* A ring through an embedded link, emptied from the back. */
struct link { struct link *next, *prev; };
struct item { int tag; struct link link; };

static void add(struct link *head, struct link *new) {
    new->next = head->next;
    new->prev = head;
    head->next->prev = new;
    head->next = new;
}

int main(void) {
    struct link head = { &head, &head };
    while (__VERIFIER_nondet_int()) {
        struct item *item = malloc(sizeof *item);
        if (!item)
            break;
        item->tag = 7;
        add(&head, &item->link);
    }
    while (head.prev != &head) {
        struct link *last = head.prev;
        struct item *item = (struct item *)((char *)last - sizeof(void *));
        assert(item->tag == 7);
        head.prev = last->prev;
        last->prev->next = &head; // fault: head.prev = last;
        free(item); // fault: free(last);
    }
    return 0;
}
