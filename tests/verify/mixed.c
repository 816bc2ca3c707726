#include <stdlib.h>

struct node { struct node *next; };

//@ requires 0 <= n < 100; ensures \result == 2 * n; assigns \nothing;
int twice(int n) { return n + n; }

//@ requires \list(x, next);
void release(struct node *x) {
    while (x) {
        struct node *next = x->next;
        free(x);
        x = next;
    }
}

int main(void) {
    struct node *list = NULL;
    while (rand()) {
        struct node *node = malloc(sizeof *node);
        if (!node) break;
        node->next = list;
        list = node;
#ifdef KNOT
        if (!node->next) node->next = node;
#endif
    }
    release(list);
    return 0;
}
