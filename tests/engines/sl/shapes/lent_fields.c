/* Cuts a tree in two through pointers to the links of its nodes. */
#include "../arrays/common.h"

struct node { struct node *left, *right; int key; };
static void cut(struct node *t, int key, struct node **below, struct node **above) {
    if (!t) { *below = NULL; *above = NULL; return; }
    if (t->key > key) { cut(t->left, key, below, &t->left); *above = t; }
    else { cut(t->right, key, EITHER(&t->right, &t->left), above); *below = t; }
}
static void clear(struct node *t) { if (t) { clear(t->left); clear(t->right); free(t); } }
int main(void) {
    struct node *root = NULL;
    while (ANY) {
        struct node *n = sure(calloc(1, sizeof *n));
        n->key = ANY;
        cut(root, n->key, &n->left, &n->right);
        root = n;
    }
    clear(root);
    return 0;
}
