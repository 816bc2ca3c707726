/* The recursion never reads `parent`, so each level can leave its ancestors to its caller. */
#include "../drive.h"
struct tree { struct tree *left, *right, *parent; };
static void destroy(struct tree *t) {
    if (!t) return;
    destroy(t->left);
    destroy(t->right);
#ifdef FAULT
    if (t->parent && t->parent->parent) free(t->parent->parent);
#endif
    free(t);
}
int main(void) {
    struct tree *root = NULL;
    while (ANY) {
        struct tree **at = &root, *up = NULL;
        while (*at) { up = *at; at = ANY ? &up->left : &up->right; }
        *at = must(calloc(1, sizeof **at));
        (*at)->parent = up;
    }
    destroy(root);
    return 0;
}
