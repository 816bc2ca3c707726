/* A red-black tree whose leaves are one sentinel. */
#include "../arrays/common.h"

enum colour { RED, BLACK };
struct node { int key; enum colour colour; struct node *left, *right, *parent; };
static struct node nil = { 0, BLACK };
static struct node *root = &nil;
static void rotate_left(struct node *x) {
    struct node *y = x->right;
    x->right = y->left;
    if (y->left != &nil) y->left->parent = x;
    y->parent = x->parent;
    if (x->parent == &nil) root = y; else if (x == x->parent->left) x->parent->left = y; else x->parent->right = y;
    y->left = x; x->parent = y;
}
static void rotate_right(struct node *x) {
    struct node *y = x->left;
    x->left = y->right;
    if (y->right != &nil) y->right->parent = x;
    y->parent = x->parent;
    if (x->parent == &nil) root = y; else if (x == x->parent->right) x->parent->right = y; else x->parent->left = y;
    y->right = x; x->parent = y;
}
static void insert(int key) {
    struct node *y = &nil, *x = root, *z;
    while (x != &nil) { y = x; x = key < x->key ? x->left : x->right; }
    if (!(z = malloc(sizeof *z))) return;
    z->key = key; z->parent = y; z->left = z->right = &nil; z->colour = RED;
    if (y == &nil) root = z; else if (key < y->key) y->left = z; else y->right = z;
    while (z->parent->colour == RED) {
        if (z->parent == z->parent->parent->left) {
            y = z->parent->parent->right;
            if (y->colour == RED) { z->parent->colour = y->colour = BLACK; z = z->parent->parent; z->colour = RED; continue; }
            if (z == z->parent->right) { z = z->parent; rotate_left(z); }
            z->parent->colour = BLACK; z->parent->parent->colour = RED; rotate_right(z->parent->parent);
        } else {
            y = z->parent->parent->left;
            if (y->colour == RED) { z->parent->colour = y->colour = BLACK; z = z->parent->parent; z->colour = RED; continue; }
            if (z == z->parent->left) { z = z->parent; rotate_right(z); }
            z->parent->colour = BLACK; z->parent->parent->colour = RED; rotate_left(z->parent->parent);
        }
    }
    root->colour = BLACK;
}
static void transplant(struct node *u, struct node *v) {
    if (u->parent == &nil) root = v; else if (u == u->parent->left) u->parent->left = v; else u->parent->right = v;
    v->parent = u->parent;
}
static void fix(struct node *x) {
    while (x != root && x->colour == BLACK) {
        if (x == x->parent->left) {
            struct node *w = x->parent->right;
            if (w->colour == RED) { w->colour = BLACK; x->parent->colour = RED; rotate_left(x->parent); w = x->parent->right; }
            if (w->left->colour == BLACK && w->right->colour == BLACK) { w->colour = EITHER(RED, BLACK); x = x->parent; continue; }
            if (w->right->colour == BLACK) { w->left->colour = BLACK; w->colour = RED; rotate_right(w); w = x->parent->right; }
            w->colour = x->parent->colour; x->parent->colour = w->right->colour = BLACK; rotate_left(x->parent);
        } else {
            struct node *w = x->parent->left;
            if (w->colour == RED) { w->colour = BLACK; x->parent->colour = RED; rotate_right(x->parent); w = x->parent->left; }
            if (w->right->colour == BLACK && w->left->colour == BLACK) { w->colour = RED; x = x->parent; continue; }
            if (w->left->colour == BLACK) { w->right->colour = BLACK; w->colour = RED; rotate_left(w); w = x->parent->left; }
            w->colour = x->parent->colour; x->parent->colour = w->left->colour = BLACK; rotate_right(x->parent);
        }
        x = root;
    }
    x->colour = BLACK;
}
static void erase(struct node *z) {
    struct node *y = z, *x;
    enum colour was = y->colour;
    if (z->left == &nil) { x = z->right; transplant(z, x); }
    else if (z->right == &nil) { x = z->left; transplant(z, x); }
    else {
        for (y = z->right; y->left != &nil;) y = y->left;
        was = y->colour; x = y->right;
        if (y->parent == z) x->parent = y;
        else { transplant(y, x); y->right = z->right; y->right->parent = y; }
        transplant(z, y); y->left = z->left; y->left->parent = y; y->colour = z->colour;
    }
    free(z);
    if (was == BLACK) fix(x);
}
int main(void) {
    root = &nil;
    nil = (struct node){ 0, BLACK };
    while (ANY) {
        int key = ANY;
        struct node *n = root;
        if (ANY) { insert(key); continue; }
        while (n != &nil && n->key != key) n = key < n->key ? n->left : n->right;
        if (n != &nil) erase(n);
    }
    while (root != &nil) erase(root);
    return 0;
}
