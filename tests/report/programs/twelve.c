/* A list of twelve nodes, which loses its last. */
#include <stdlib.h>

struct node { struct node *next; };

int main(void) {
    struct node *list = NULL;
    for (int i = 0; i < 12; i++) {
        struct node *fresh = malloc(sizeof *fresh);
        if (!fresh) abort();
        fresh->next = list;
        list = fresh;
    }
    struct node *at = list;
    while (at->next->next) at = at->next;
    at->next->next = at;
    at->next = NULL;
    return 0;
}
