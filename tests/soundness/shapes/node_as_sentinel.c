/* A node that is both children of another looks like a sentinel, and is freed twice. */
#include "../../engines/sl/arrays/common.h"

struct node { struct node *left, *right; int height; };
static int height(struct node *t) { return t ? t->height : 0; }
static struct node *make(struct node *left, struct node *right) {
    struct node *t = sure(calloc(1, sizeof *t));
    t->left = left, t->right = right;
    t->height = 1 + (height(left) > height(right) ? height(left) : height(right));
    return t;
}
int main(void) {
    struct node *first = make(make(NULL, NULL), NULL), *leaf = first->left;
    while (ANY) {}
    struct node *second = make(leaf, leaf);
    while (ANY) {}
    free(leaf), free(first->left), free(first), free(second);
}
