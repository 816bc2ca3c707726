#include <assert.h>
#include <stdlib.h>
#include <string.h>

extern int __VERIFIER_nondet_int(void);

/* Exact counts, recursion, a function pointer and a copied struct. */
struct node { struct node *next; int value; };

static int length(struct node *list) { return list ? 1 + length(list->next) : 0; }

static void destroy(struct node **list) {
    while (*list) {
        struct node first = **list;
        free(*list);
        *list = first.next; // fault: *list = (*list)->next;
    }
}

int main(void) {
    void (*finish)(struct node **) = destroy;
    struct node *list = NULL;
    int values[6];
    for (int i = 0; i < 6; i++) { // fault: for (int i = 0; i <= 6; i++) {
        struct node *node = malloc(sizeof *node);
        if (!node)
            abort();
        memset(node, 0, sizeof *node);
        node->value = values[i] = i * i;
        node->next = list;
        list = node;
    }
    assert(length(list) == 6 && list->value == values[5]); // fault: assert(length(list) == 5);
    finish(&list);
    return 0;
}
