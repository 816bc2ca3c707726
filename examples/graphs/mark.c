/* The mark phase of a collector, on any graph: cells may be shared and may lie on cycles.
   The cells that wait to be scanned are chained through `pending`. */
#include <stddef.h>

struct cell { struct cell *left, *right, *pending; int marked; };

static struct cell *push(struct cell *stack, struct cell *cell) {
    if (cell == NULL || cell->marked)
        return stack;
    cell->marked = 1;
    cell->pending = stack;
    return cell;
}

/*@ requires \graph(root, left, right);
    requires \forall struct cell *a; a \in \nodes(root) ==> a->marked == 0;
    ensures structure: \graph(root, left, right);
    ensures marked: \forall struct cell *a; a \in \old(\nodes(root)) ==> a->marked == 1;
    ensures unchanged: \forall struct cell *a; a \in \old(\nodes(root)) ==>
        a->left == \old(a->left) && a->right == \old(a->right);
*/
void mark(struct cell *root) {
    struct cell *stack = push(NULL, root);
    while (stack != NULL) {
        struct cell *cell = stack;
        stack = cell->pending;
        cell->pending = NULL;
        stack = push(stack, cell->left);
        stack = push(stack, cell->right);
    }
}
