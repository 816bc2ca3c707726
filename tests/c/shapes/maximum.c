#include "../drive.h"
struct node { struct node *next; int value; };
static struct node *list;
int main(void) {
    int largest = 0;
    while (ANY) {
        struct node *n = NEW(struct node);
        n->value = ANY;
        n->next = list;
#ifdef FAULT
        if (!list || !list->next)
#endif
        if (n->value > largest) largest = n->value;
        list = n;
    }
    for (struct node *n = list; n; n = n->next) assert(n->value <= largest);
    return 0;
}
