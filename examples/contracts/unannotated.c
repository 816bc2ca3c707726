#include <stdlib.h>

struct node { struct node *next; int key; };

struct node *find(struct node *list, int key) {
    while (list && list->key != key)
        list = list->next;
    return list;
}

struct node *drop(struct node *list) {
    if (!list)
        return NULL;
    struct node *rest = list->next;
    free(list);
    return rest;
}

void release(struct node *list) {
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
}
