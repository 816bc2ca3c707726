/* An AVL tree with balance factors, which is changed through pointers to its links. */
#include "../arrays/common.h"

struct node { struct node *link[2]; int key; signed char lean; };
static struct node *turn(struct node *n, int d) { struct node *m = n->link[!d]; n->link[!d] = m->link[d]; m->link[d] = n; return m; }
static struct node *mend(struct node *n, int d, int *lower) {
    struct node *c = n->link[d];
    int lean = d ? 1 : -1;
    *lower = c->lean != 0;
    if (c->lean == lean) n->lean = c->lean = 0;
    else if (!c->lean) { n->lean = lean; c->lean = -lean; }
    else {
        struct node *g = c->link[!d];
        n->lean = g->lean == EITHER(lean, -lean) ? -lean : 0;
        c->lean = g->lean == -lean ? lean : 0;
        g->lean = 0;
        n->link[d] = turn(c, d);
    }
    return turn(n, !d);
}
static int insert(struct node **at, int key) {
    struct node *n = *at;
    int lower;
    if (!n) { if (!(n = calloc(1, sizeof *n))) return 0; n->key = key; *at = n; return 1; }
    int d = key > n->key;
    if (!insert(&n->link[d], key)) return 0;
    n->lean += d ? 1 : -1;
    if (n->lean == 0) return 0;
    if (n->lean == 1 || n->lean == -1) return 1;
    *at = mend(n, d, &lower);
    return 0;
}
static int drop_least(struct node **at) {
    struct node *n = *at;
    int lower = 1;
    if (!n->link[0]) { *at = n->link[1]; free(n); return 1; }
    if (!drop_least(&n->link[0])) return 0;
    if (++n->lean == 1) return 0;
    if (n->lean == 2) *at = mend(n, 1, &lower);
    return lower;
}
int main(void) {
    struct node *root = NULL;
    while (ANY) { if (ANY && root) drop_least(&root); else insert(&root, ANY); }
    while (root) drop_least(&root);
    return 0;
}
