#include <assert.h>
#include <stdlib.h>
#include <string.h>

extern int __VERIFIER_nondet_int(void);

/* A list of lists, whose outer cells alternate in colour. */
struct inner { struct inner *next; };
struct outer { struct outer *next; struct inner *items; int odd; };

int main(void) {
    struct outer *list = NULL;
    int odd = 0;
    while (__VERIFIER_nondet_int()) {
        struct outer *cell = calloc(1, sizeof *cell);
        if (!cell)
            break;
        while (__VERIFIER_nondet_int()) {
            struct inner *item = malloc(sizeof *item);
            if (!item)
                break;
            item->next = cell->items; // fault: item->next = NULL;
            cell->items = item;
        }
        odd = !odd; // fault: odd = __VERIFIER_nondet_int() != 0;
        cell->odd = odd;
        cell->next = list;
        list = cell;
    }
    while (list) {
        struct outer *rest = list->next;
        assert(!rest || rest->odd != list->odd);
        while (list->items) { // fault: if (list->items) {
            struct inner *item = list->items;
            list->items = item->next;
            free(item);
        }
        free(list);
        list = rest;
    }
    return 0;
}
