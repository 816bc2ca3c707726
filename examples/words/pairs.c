// The list always has an even length, so it can be freed two cells at a time. No set of cell patterns says
// that; the automaton that `words` finds by refinement does.
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

struct cell { struct cell *next; };

static struct cell *push(struct cell *rest) {
    struct cell *cell = malloc(sizeof *cell);
    if (!cell)
        abort();
    cell->next = rest;
    return cell;
}

int main(void) {
    struct cell *list = NULL;
    while (__VERIFIER_nondet_int())
        list = push(push(list));
    while (list) {
        struct cell *second = list->next;
        free(list);
        list = second->next;
        free(second);
    }
}
