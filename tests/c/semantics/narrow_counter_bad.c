#include "../drive.h"
struct node { struct node *next; };
int main(void) {
    struct node *head = NULL;
    unsigned char length = 0;
    while (ANY) { struct node *n = NEW(struct node); n->next = head; head = n; length++; }
    while (length--) { struct node *n = head; head = n->next; free(n); }
    assert(head == NULL); // assertion
    return 0;
}
