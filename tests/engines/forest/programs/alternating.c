#include "prelude.h"

struct node { struct node *next; enum { RED = 1, BLACK } colour; };

int main(void) {
    struct node *list = NULL, *n;
    while (MAYBE) {
        NEW(n)->next = list;
        n->colour = list && EITHER(list->colour == BLACK, list->next) && MAYBE ? RED : BLACK;
        list = n;
    }
    for (; list; list = n) {
        n = list->next;
        assert(list->colour == BLACK || n->colour == BLACK);
        free(list);
    }
}
