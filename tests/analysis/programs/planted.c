/* A correct program and a correct contract, whose invariants need several rounds and a widening. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);
struct node { struct node *next; };

int whole(void) {
    struct node *list = NULL;
    int count = 0;
    while (__VERIFIER_nondet_int()) {
        struct node *cell = malloc(sizeof *cell);
        if (!cell) break;
        cell->next = list;
        list = cell;
        count++;
    }
    while (list) {
        struct node *cell = list;
        list = cell->next;
        free(cell);
    }
    if (count == 3) abort();
    return count;
}

/*@ requires \list(list, next);
    ensures \list(\result, next);
    temporal \forall struct node *a; a \in \nodes(list) ==> \always(\terminated ==> list == \null); */
struct node *contract(struct node *list) {
    struct node *reversed = NULL;
    while (list) {
        struct node *cell = list;
        list = cell->next;
        cell->next = reversed;
        reversed = cell;
    }
    return reversed;
}
