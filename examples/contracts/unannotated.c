#include <stdlib.h>

struct node { struct node *next; int key; };

struct node *find(struct node *list, int key) {
    while (list && list->key != key)
        list = list->next;
    return list;
}

struct node *push(struct node *list, int key) {
    struct node *node = malloc(sizeof *node);
    if (!node)
        return list;
    node->key = key;
    node->next = list;
    return node;
}

void release(struct node *list) {
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
}
