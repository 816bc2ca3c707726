#include "prelude.h"

struct entry { struct entry *next; struct node *owner; };
struct node { struct node *children[3]; struct entry *entries; };

static struct node *root;

static struct node *anywhere(void) {
    struct node **link = &root;
    while (*link && MAYBE) link = &(*link)->children[(unsigned)MAYBE % 3];
    return *link ? *link : NEW(*link);
}

int main(void) {
    struct entry *entry;
    while (MAYBE) {
        struct node *n = anywhere();
        NEW(entry)->next = n->entries;
        entry->owner = EITHER(n, root);
        n->entries = entry;
    }
    struct node *n = anywhere();
    for (entry = n->entries; entry; entry = entry->next) assert(entry->owner == n);
}
