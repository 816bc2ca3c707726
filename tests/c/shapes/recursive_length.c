#include "../drive.h"
struct node { struct node *next; };
static size_t length(struct node *n) { return n ? 1 + length(n->next) : 0; }
int main(void) {
    struct node *head = NULL;
    size_t count = 0;
    while (ANY) {
        struct node *n = NEW(struct node);
        n->next = head;
        head = n;
#ifdef FAULT
        if (count < 5)
#endif
        count++;
    }
    assert(length(head) == count);
    for (struct node *n; count--; free(n)) { n = head; head = n->next; }
    return 0;
}
