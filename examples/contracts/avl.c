/* Insertion keeps an AVL tree ordered and balanced. With -DFAULT, one rotation is left out. */
#include <stdlib.h>

struct node {
    struct node *left, *right;
    int key, height;
};

/*@ logic integer height_of(struct node *t) = t == \null ? 0 : t->height;

    shape avl(struct node *t, integer low, integer high) =
      t == \null ||
      (\cell(t) && low < t->key < high &&
       avl(t->left, low, t->key) && avl(t->right, t->key, high) &&
       t->height == 1 + \max(height_of(t->left), height_of(t->right)) && t->height >= 1 &&
       -1 <= height_of(t->left) - height_of(t->right) <= 1);
*/

static int height(const struct node *t)
{
    return t ? t->height : 0;
}

static struct node *measured(struct node *t)
{
    int left = height(t->left), right = height(t->right);
    t->height = 1 + (left > right ? left : right);
    return t;
}

static struct node *rotate_right(struct node *t)
{
    struct node *top = t->left;
    t->left = top->right;
    top->right = measured(t);
    return measured(top);
}

static struct node *rotate_left(struct node *t)
{
    struct node *top = t->right;
    t->right = top->left;
    top->left = measured(t);
    return measured(top);
}

static struct node *balanced(struct node *t)
{
    int lean = height(t->left) - height(t->right);
    if (lean > 1) {
#ifndef FAULT
        if (height(t->left->left) < height(t->left->right))
            t->left = rotate_left(t->left);
#endif
        return rotate_right(t);
    }
    if (lean < -1) {
        if (height(t->right->right) < height(t->right->left))
            t->right = rotate_right(t->right);
        return rotate_left(t);
    }
    return measured(t);
}

/*@ requires avl(t, low, high) && low < key < high && height_of(t) < 1000;
    ensures shape: avl(\result, low, high) && \result != \null;
    ensures height: 0 <= height_of(\result) - \old(height_of(t)) <= 1;
*/
struct node *insert(struct node *t, int key) /*@ ghost (int low, int high) */
{
    if (!t) {
        t = calloc(1, sizeof *t);
        if (!t)
            abort();
        t->key = key;
        return measured(t);
    }
    if (key < t->key)
        t->left = insert(t->left, key) /*@ ghost (low, t->key) */;
    else if (key > t->key)
        t->right = insert(t->right, key) /*@ ghost (t->key, high) */;
    return balanced(t);
}
