#include <stdlib.h>

struct tree { struct tree *child[2], *up; int key, seen; };

/*@ requires \tree(tree, child[0], child[1]);
    ensures shape: \tree(tree, child[0], child[1]);
    ensures all: \forall struct tree *t; t \in \nodes(tree) ==> t->seen == 1;
*/
void visit(struct tree *tree) {
    if (tree) {
        visit(tree->child[0]);
        tree->seen = 1;
        visit(tree->child[1]);
    }
}

/*@ requires \ptree(tree, up, child[0], child[1]) && tree != \null && \cell(leaf);
    ensures \ptree(tree, up, child[0], child[1]);
*/
void plant(struct tree *tree, struct tree *leaf) {
    struct tree *at = tree;
    for (;;) {
        struct tree **slot = leaf->key < at->key ? &at->child[0] : &at->child[1];
        if (!*slot) {
            leaf->child[0] = leaf->child[1] = NULL;
            leaf->up = at;
            *slot = leaf;
            return;
        }
        at = *slot;
    }
}
