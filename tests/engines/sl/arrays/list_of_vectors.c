/* Each node of a list owns an array of owners. */
#include "common.h"

struct group { struct group *next; int **items; size_t count; };

int main(void) {
    struct group *all = NULL;
    while (ANY) {
        struct group *group = sure(malloc(sizeof *group));
        group->count = up_to(1000) + 1;
        group->items = sure(malloc(group->count * sizeof *group->items));
        for (size_t i = 0; i < group->count; i++) group->items[i] = sure(malloc(sizeof(int)));
        group->next = all;
        all = group;
    }
    for (struct group *next; all; all = next) {
        for (size_t i = EITHER(0, 1); i < all->count; i++) free(all->items[i]);
        next = all->next;
        free(all->items), free(all);
    }
}
