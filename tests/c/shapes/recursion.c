#include "../drive.h"
struct tree { struct tree *left, *right; int key; };
static struct tree *insert(struct tree *t, int key) {
    if (!t) { t = must(calloc(1, sizeof *t)); t->key = key; }
    else if (key < t->key) t->left = insert(t->left, key);
    else t->right = insert(t->right, key);
    return t;
}
static void destroy(struct tree *t) {
    if (!t) return;
    destroy(t->left);
#ifdef FAULT
    if (!t->left || !t->right || !t->right->left)
#endif
    destroy(t->right);
    free(t);
}
int main(void) {
    struct tree *root = NULL;
    while (ANY) root = insert(root, ANY);
    destroy(root);
    return 0;
}
