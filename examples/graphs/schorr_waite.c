/* Schorr-Waite marking of any graph, in constant space: the way back is kept in the graph's own links.
   `parent` heads that path, and each cell on it says by `on_right` which of its links is reversed. */
#include <stddef.h>

struct cell { struct cell *left, *right; int marked, on_right; };

/*@ requires \graph(root, left, right);
    requires \forall struct cell *a; a \in \nodes(root) ==> a->marked == 0;
    ensures structure: \graph(root, left, right);
    ensures marked: \forall struct cell *a; a \in \old(\nodes(root)) ==> a->marked == 1;
    ensures restored: \forall struct cell *a; a \in \old(\nodes(root)) ==>
        a->left == \old(a->left) && a->right == \old(a->right);
    ensures preserved: \nodes(root) == \old(\nodes(root));
*/
void schorr_waite(struct cell *root) {
    struct cell *tip = root;
    struct cell *parent = NULL;
    while (parent != NULL || (tip != NULL && !tip->marked)) {
        if (tip != NULL && !tip->marked) { /* push */
            struct cell *above = parent;
            parent = tip;
            tip = parent->left;
            parent->left = above;
            parent->marked = 1;
            parent->on_right = 0;
        } else if (!parent->on_right) { /* swing */
            struct cell *done = tip;
            tip = parent->right;
            parent->right = parent->left;
            parent->left = done;
            parent->on_right = 1;
        } else { /* pop */
            struct cell *done = tip;
            tip = parent;
            parent = tip->right;
            tip->right = done;
        }
    }
}
