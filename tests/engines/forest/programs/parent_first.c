#include "prelude.h"

struct node { struct node *parent, *left, *right; };

static struct node *anywhere(struct node *n) {
    while (MAYBE) {
        struct node *child = MAYBE ? n->left : n->right;
        if (child) n = child;
    }
    return n;
}

int main(void) {
    struct node *root, *n;
    NEW(root);
    while (MAYBE) {
        struct node *x = anywhere(root), *y = x->right;
        if (!x->left) {
            NEW(x->left)->parent = x;
        } else if (!y) {
            NEW(x->right)->parent = x;
        } else { /* a rotation to the left */
            x->right = y->left;
            EITHER(if (y->left) y->left->parent = x, );
            y->parent = x->parent;
            *(!x->parent ? &root : x->parent->left == x ? &x->parent->left : &x->parent->right) = y;
            y->left = x;
            x->parent = y;
        }
    }
    for (n = root, root = NULL; n;) {
        if (n->left || n->right) {
            n = n->left ? n->left : n->right;
            continue;
        }
        struct node *up = n->parent;
        if (up) *(up->left == n ? &up->left : &up->right) = NULL;
        free(n);
        n = up;
    }
}
