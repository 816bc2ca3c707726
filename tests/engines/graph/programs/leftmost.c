#include <stddef.h>

struct tree { struct tree *left, *right; };

/*@ requires \tree(root, left, right);
    ensures structure: \tree(\result, left, right);
    ensures preservation: \nodes(\result) == \old(\nodes(root));
*/
struct tree *raise_leftmost(struct tree *root) {
    while (root != NULL && root->left != NULL) {
        struct tree *child = root->left;
        root->left = child->right;
        child->right = root;
        root = child;
    }
    return root; // fault: if (root != NULL) root->left = root->right; return root;
}
