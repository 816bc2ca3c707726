/* A binary tree with parent pointers, whose leaves are also chained from left to right. */
#include <assert.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

struct node {
    struct node *left, *right, *parent;
    struct node *next; /* the next leaf; NULL in inner nodes */
};

static struct node *leaf(struct node *parent, struct node *next) {
    struct node *n = malloc(sizeof *n);
    if (n == NULL)
        abort();
    n->left = n->right = NULL;
    n->parent = parent;
    n->next = next;
    return n;
}

static struct node *leftmost(struct node *n) {
    while (n->left != NULL)
        n = n->left;
    return n;
}

/* The leaf after `n`, found through the tree alone. */
static struct node *successor(struct node *n) {
    while (n->parent != NULL && n->parent->right == n)
        n = n->parent;
    return n->parent == NULL ? NULL : leftmost(n->parent->right);
}

/* Puts an inner node in the place of a leaf, with that leaf and a new one below it. */
static struct node *split(struct node *root, struct node *n) {
    struct node *inner = leaf(n->parent, NULL);
    inner->left = n;
    inner->right = leaf(inner, n->next);
    n->next = inner->right;
    n->parent = inner;
    if (inner->parent == NULL)
        return inner;
    if (inner->parent->left == n)
        inner->parent->left = inner;
    else
        inner->parent->right = inner;
    return root;
}

int main(void) {
    struct node *root = leaf(NULL, NULL);
    while (__VERIFIER_nondet_int()) {
        struct node *n = root;
        while (n->left != NULL)
            n = __VERIFIER_nondet_int() ? n->left : n->right;
        root = split(root, n);
    }

    for (struct node *n = leftmost(root); n != NULL; n = n->next) {
        assert(n->left == NULL && n->right == NULL);
        assert(n->next == successor(n));
    }

    struct node *n = root;
    while (n != NULL) {
        struct node *child = n->left != NULL ? n->left : n->right;
        if (child != NULL) {
            if (child == n->left)
                n->left = NULL;
            else
                n->right = NULL;
            n = child;
        } else {
            struct node *parent = n->parent;
            free(n);
            n = parent;
        }
    }
    return 0;
}
