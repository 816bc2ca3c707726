#include "prelude.h"

struct node { struct node *next, *left, *right; };

static struct node *root;

int main(void) {
    struct node *n;
    NEW(root);
    while (MAYBE) {
        struct node **link = &root, *inner;
        while ((*link)->left) link = MAYBE ? &(*link)->left : &(*link)->right;
        n = *link;
        *link = NEW(inner);
        inner->left = n;
        NEW(inner->right)->next = n->next;
        n->next = EITHER(inner->right, inner);
    }
    for (n = root; n->left;) n = n->left;
    for (; n; n = n->next) assert(!n->left);
}
