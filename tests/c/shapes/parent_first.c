/* The back link is the first field, so the order of fields does not tell which way is down. */
#include "../drive.h"
struct node { struct node *parent, *left, *right; };
int main(void) {
    struct node *root = must(calloc(1, sizeof *root)), *at = root;
    while (ANY) {
        struct node **side = ANY ? &at->left : &at->right;
        if (!*side) { *side = must(calloc(1, sizeof *root)); (*side)->parent = at; }
        at = ANY ? *side : root;
    }
    for (at = root; at;) {
        struct node *up = at->parent;
        if (at->left || at->right) { at = at->left ? at->left : at->right; continue; }
#ifdef FAULT
        if (up) up->left = NULL;
#else
        if (up) *(up->left == at ? &up->left : &up->right) = NULL;
#endif
        free(at);
        at = up;
    }
    return 0;
}
