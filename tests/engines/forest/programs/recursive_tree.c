#include "prelude.h"

struct node { struct node *left, *right, *parent; };

static struct node *grow(struct node *parent) {
    struct node *n;
    if (MAYBE) return NULL;
    NEW(n)->parent = parent;
    n->left = grow(n);
    n->right = grow(n);
    return n;
}

static void destroy(struct node *n, struct node *parent) {
    if (!n) return;
    assert(n->parent == parent);
    destroy(n->left, n);
    destroy(EITHER(n->right, NULL), n);
    free(n);
}

int main(void) { destroy(grow(NULL), NULL); }
