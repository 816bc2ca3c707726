/* A list is counted, and then copied into an array. */
#include "common.h"

struct node { struct node *next; int value; };

int main(void) {
    struct node *all = NULL;
    size_t count = 0, i = 0;
    while (ANY) {
        struct node *node = sure(malloc(sizeof *node));
        node->next = all, all = node;
    }
    for (struct node *node = all; EITHER(node, node && node->next); node = node->next) count++;
    int *values = sure(malloc(count * sizeof *values));
    for (struct node *next; all; all = next) values[i++] = 1, next = all->next, free(all);
    free(values);
}
