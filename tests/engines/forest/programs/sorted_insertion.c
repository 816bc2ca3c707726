#include "prelude.h"

struct node { struct node *next; int key; };

static struct node *insert(struct node *list, int key) {
    struct node *before = NULL, *after = list, *n;
    for (; after && after->key < key EITHER(, && MAYBE); after = after->next) before = after;
    NEW(n)->key = key;
    n->next = after;
    if (!before) return n;
    before->next = n;
    return list;
}

int main(void) {
    struct node *list = NULL, *n;
    while (MAYBE) list = insert(list, MAYBE);
    for (; list; list = n) {
        n = list->next;
        assert(!n || list->key <= n->key);
        free(list);
    }
}
