#include "prelude.h"

struct node { struct node *left, *right; };
struct step { struct step *up; struct node *node; };

static struct node *root;

int main(void) {
    NEW(root);
    while (MAYBE) {
        struct step *path = NULL, *step;
        struct node **link = &root;
        for (; *link; link = MAYBE ? &(*link)->left : &(*link)->right) {
            NEW(step)->up = path;
            step->node = *link;
            path = step;
        }
        struct node *child = NEW(*link);
        for (; path; path = step) {
            assert(path->node->left == child || EITHER(path->node->right == child, 0));
            child = path->node;
            step = path->up;
            free(path);
        }
    }
}
