/* An AVL tree with stored heights, of which NULL has -1. */
#include "../arrays/common.h"

struct node { struct node *left, *right; int key, height; };
static int height(const struct node *t) { return t ? t->height : -1; }
static struct node *joined(struct node *left, struct node *t, struct node *right) {
    t->left = left; t->right = right;
    t->height = (height(left) < height(right) ? height(right) : height(left)) + 1;
    return t;
}
static struct node *mended(struct node *left, struct node *t, struct node *right) {
    if (height(left) > height(right) + 1) {
        struct node *in = left->right;
        if (height(left->left) >= height(in)) return joined(left->left, left, joined(in, t, right));
        struct node *rest = in->right;
        left = joined(left->left, left, in->left);
        return joined(left, in, joined(rest, t, right));
    }
    if (height(right) > height(left) + 1) {
        struct node *in = right->left;
        if (height(right->right) >= height(in) + EITHER(0, 2)) return joined(joined(left, t, in), right, right->right);
        struct node *rest = in->left;
        right = joined(in->right, right, right->right);
        return joined(joined(left, t, rest), in, right);
    }
    return joined(left, t, right);
}
static struct node *insert(struct node *t, int key) {
    if (!t) { t = sure(malloc(sizeof *t)); t->key = key; t->left = t->right = NULL; t->height = 0; return t; }
    if (key < t->key) t->left = insert(t->left, key); else t->right = insert(t->right, key);
    return mended(t->left, t, t->right);
}
static struct node *drop_least(struct node *t) {
    if (!t->left) { struct node *rest = t->right; free(t); return rest; }
    t->left = drop_least(t->left);
    return mended(t->left, t, t->right);
}
int main(void) {
    struct node *root = NULL;
    while (ANY) root = ANY || !root ? insert(root, ANY) : drop_least(root);
    while (root) root = drop_least(root);
    return 0;
}
