/* Builds a list of any length and frees it. `--check-termination --show-invariants` shows why both loops end. */
#include <stdlib.h>

struct node { struct node *next; };

int main(void) {
    struct node *list = NULL;
    for (int left = rand(); left > 0; left--) {
        struct node *new = malloc(sizeof *new);
        if (!new) break;
        new->next = list;
        list = new;
    }
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
}
