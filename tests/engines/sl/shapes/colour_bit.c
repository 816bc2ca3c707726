/* A red-black tree with each colour in the lowest bit of the parent's address. */
#include "../arrays/common.h"

#include <stdint.h>
struct node { uintptr_t up; struct node *child[2]; int key; };
static struct node *root;
static struct node *parent(const struct node *n) { return (struct node *)(n->up & ~(uintptr_t)1); }
static int is_red(const struct node *n) { return n && !(n->up & 1); }
static void paint(struct node *n, int black) { n->up = (n->up & ~(uintptr_t)1) | (uintptr_t)black; }
static void adopt(struct node *n, struct node *p) { n->up = (uintptr_t)p | (n->up & 1); }
static void replace(struct node *old, struct node *with) {
    struct node *p = parent(old);
    if (p) p->child[p->child[1] == old] = with; else root = with;
    if (with) adopt(with, p);
}
static void rotate(struct node *n, int d) {
    struct node *up = n->child[!d];
    replace(n, up);
    if ((n->child[!d] = up->child[d])) adopt(n->child[!d], n);
    up->child[d] = n; adopt(n, up);
}
static void insert(int key) {
    struct node *p = NULL, **link = &root, *n;
    while (*link) { p = *link; link = &p->child[key > p->key]; }
    if (!(n = calloc(1, sizeof *n))) return;
    n->key = key; n->up = (uintptr_t)p; *link = n;
    while (is_red(p = parent(n))) {
        struct node *g = parent(p);
        int d = g->child[1] == p;
        paint(g, 0);
        if (is_red(g->child[!d])) { paint(p, 1); paint(g->child[!d], 1); n = g; continue; }
        if (p->child[!d] == n) { rotate(p, d); p = n; }
        rotate(g, !d); paint(p, 1);
        break;
    }
    paint(root, 1);
}
static void erase(struct node *n) {
    if (n->child[0] && n->child[1]) {
        struct node *m = n->child[1];
        while (m->child[0]) m = m->child[0];
        n->key = m->key; n = m;
    }
    struct node *x = n->child[!n->child[0]], *p = parent(n);
    int was_red = is_red(n), d = p && p->child[1] == n;
    replace(n, x); free(n);
    if (was_red) return;
    while (p && !is_red(x)) {
        struct node *s = p->child[!d];
        if (is_red(s)) { paint(s, 1); paint(p, 0); rotate(p, d); s = p->child[!d]; }
        if (!is_red(s->child[0]) && !is_red(s->child[1])) { paint(s, 0); x = p; p = parent(x); d = p && p->child[1] == x; continue; }
        if (!is_red(s->child[!d])) { rotate(s, !d); s = p->child[!d]; }
        paint(s, !is_red(p)); paint(p, 1); paint(s->child[!d], 1); rotate(p, d);
        return;
    }
    if (x) paint(x, EITHER(1, 0));
}
int main(void) {
    root = NULL;
    while (ANY) {
        struct node *n = root;
        if (ANY) { insert(ANY); continue; }
        while (n && ANY) n = n->child[ANY > 0];
        if (n) erase(n);
    }
    while (root) erase(root);
    return 0;
}
