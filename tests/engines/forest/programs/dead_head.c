#include "prelude.h"

struct node { struct node *next; };

int main(void) {
    struct node *head = NULL, *n;
    while (MAYBE) {
        NEW(n)->next = head;
        head = n;
    }
    for (n = head; n; n = n->next) EITHER(, head = n);
    exit(0);
}
