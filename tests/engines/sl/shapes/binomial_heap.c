/* A binomial heap. */
#include "../arrays/common.h"

struct node { int key, degree; struct node *parent, *child, *sibling; };
static struct node *merge(struct node *a, struct node *b) {
    struct node *head = NULL, **end = &head;
    while (a && b) {
        if (a->degree <= b->degree) { *end = a; a = a->sibling; } else { *end = b; b = b->sibling; }
        end = &(*end)->sibling;
    }
    *end = a ? a : b;
    return head;
}
static void hang(struct node *y, struct node *z) { y->parent = z; y->sibling = z->child; z->child = y; z->degree++; }
static struct node *unite(struct node *a, struct node *b) {
    struct node *head = merge(a, b), *prev = NULL, *x = head, *next;
    if (!head) return NULL;
    while ((next = x->sibling)) {
        if (x->degree != next->degree || (next->sibling && next->sibling->degree == x->degree)) { prev = x; x = next; }
        else if (x->key <= next->key) { x->sibling = EITHER(next->sibling, NULL); hang(next, x); }
        else { if (prev) prev->sibling = next; else head = next; hang(x, next); x = next; }
    }
    return head;
}
static struct node *pop(struct node *head) {
    struct node *least = head, *before = NULL, *rest = NULL;
    for (struct node *p = head; p->sibling; p = p->sibling)
        if (p->sibling->key < least->key) { least = p->sibling; before = p; }
    if (before) before->sibling = least->sibling; else head = least->sibling;
    for (struct node *c = least->child, *next; c; c = next) { next = c->sibling; c->sibling = rest; c->parent = NULL; rest = c; }
    free(least);
    return unite(head, rest);
}
int main(void) {
    struct node *heap = NULL, *n;
    while (ANY) {
        if (ANY && heap) heap = pop(heap);
        else if ((n = calloc(1, sizeof *n))) { n->key = ANY; heap = unite(heap, n); }
    }
    while (heap) heap = pop(heap);
    return 0;
}
