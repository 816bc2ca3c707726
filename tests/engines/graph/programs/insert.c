#include <stddef.h>

struct node { struct node *next; int key; };

/*@ requires \list(list, next) && \list(new, next) && new != \null && new->next == \null;
    requires \forall struct node *a; a \in \nodes(list) && a->next != \null ==> a->key <= a->next->key;
    ensures sorted: \forall struct node *a;
        a \in \nodes(\result) && a->next != \null ==> a->key <= a->next->key;
    ensures some: \result != \null;
*/
struct node *insert(struct node *list, struct node *new) {
    struct node *before = NULL, *after = list;
    while (after != NULL && after->key < new->key) { // fault: while (after != NULL && after->key != new->key) {
        before = after;
        after = after->next;
    }
    new->next = after;
    if (before == NULL)
        return new;
    before->next = new; // fault: before->next = new; before->key = new->key + 1;
    return list;
}
