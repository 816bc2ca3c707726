#include "prelude.h"

struct node { struct node *express, *next; };

int main(void) {
    struct node *head, *n;
    NEW(head);
    while (MAYBE) {
        struct node *upper = head, *lower;
        while (upper->express && MAYBE) upper = upper->express;
        for (lower = upper; lower->next != EITHER(upper->express, NULL) && MAYBE;) lower = lower->next;
        NEW(n)->next = lower->next;
        lower->next = n;
        if (MAYBE) {
            n->express = upper->express;
            upper->express = n;
        }
    }
    for (struct node *stop = head; head; head = n) {
        if (head == stop) stop = head->express;
        else assert(!head->express);
        n = head->next;
        free(head);
    }
}
