#include <stdlib.h>

struct node { struct node *left, *right; int seen; };
struct twig { struct twig *up, *left, *right; int key; };

/*@ requires \tree(top, left, right);
    requires \forall struct node *a; a \in \nodes(top) ==> a->seen == 0;
    ensures shape: \tree(top, left, right);
    ensures same: \nodes(top) == \old(\nodes(top));
    ensures restored: \forall struct node *a; a \in \old(\nodes(top)) ==>
        a->seen == 1 && a->left == \old(a->left) && a->right == \old(a->right);
*/
void rotate_through(struct node *top) {
    struct node outside;
    struct node *behind = &outside;
    struct node *item = top;
    while (item != NULL && item != &outside) {
        struct node *ahead = item->left;
        item->left = item->right;
        item->right = behind;
        item->seen = 1;
        behind = ahead == NULL ? NULL : item;
        item = ahead == NULL ? item : ahead;
    }
}

/*@ requires \tree(top, left, right);
*/
void destroy(struct node *top) {
    while (top != NULL) {
        struct node *item = top;
        if (item->left == NULL) {
            top = item->right;
            free(item);
        } else {
            top = item->left;
            item->left = top->right;
            top->right = item;
        }
    }
}

/*@ requires \ptree(top, up, left, right) && \cell(leaf);
    requires top != \null;
    ensures shape: \ptree(top, up, left, right);
    ensures root: \result == top;
*/
struct twig *insert_and_climb(struct twig *top, struct twig *leaf) {
    struct twig *item = top;
    while (item->left != NULL && item->right != NULL)
        item = leaf->key < item->key ? item->left : item->right;
    if (item->left == NULL)
        item->left = leaf;
    else
        item->right = leaf;
    leaf->up = item;
    leaf->left = NULL;
    leaf->right = NULL;
    while (item->up != NULL)
        item = item->up;
    return item;
}
