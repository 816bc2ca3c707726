/* Lindstrom's traversal needs no stack: it rotates the links of each node three times. */
#include <stddef.h>

struct node { struct node *left, *right; };

/*@ requires \tree(top, left, right);
    ensures \tree(top, left, right);
    temporal visits_all: \forall struct node *a; a \in \nodes(top) ==>
        (\eventually(\terminated) ==> \eventually(cur == a));
*/
void traverse(struct node *top) {
    struct node outside;
    struct node *behind = &outside;
    struct node *cur = top;
    while (cur != NULL && cur != &outside) {
        struct node *ahead = cur->left;
        cur->left = cur->right;
        cur->right = behind;
        if (ahead == NULL) {
            behind = NULL;
        } else {
            behind = cur;
            cur = ahead;
        }
    }
}
