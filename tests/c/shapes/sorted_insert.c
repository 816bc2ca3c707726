#include "../drive.h"
struct node { struct node *next; int key; };
static struct node *list;
int main(void) {
    while (ANY) {
        struct node *n = NEW(struct node), **at = &list;
        n->key = ANY;
        while (*at && (*at)->key < n->key) at = &(*at)->next;
        n->next = *at;
        *at = n;
#ifdef FAULT
        if (n->next && n->next->next && n->next->next->next) n->next->key = ANY;
#endif
    }
    for (struct node *n = list; n && n->next; n = n->next) assert(n->key <= n->next->key);
    return 0;
}
