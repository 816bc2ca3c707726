/* Contracts on trees and on doubly linked lists. */
#include <stdlib.h>

struct tree { struct tree *left, *right; };
struct node { struct node *next, *prev; int key; };
struct deque { struct node *first, *last; };

static void swap_children(struct tree *t) {
    if (t == NULL)
        return;
    struct tree *left = t->left;
    t->left = t->right;
    t->right = left;
    swap_children(t->left);
    swap_children(t->right);
}

/*@ requires \tree(t, left, right);
    ensures shape: \tree(t, left, right);
    ensures cells: \nodes(t) == \old(\nodes(t));
    ensures swapped: \forall struct tree *a; a \in \old(\nodes(t)) ==>
        a->left == \old(a->right) && a->right == \old(a->left);
*/
void mirror(struct tree *t) {
    swap_children(t);
}

/*@ requires \valid(d) && \dlseg(d->first, d->last, next, prev);
    ensures shape: \dlseg(d->first, d->last, next, prev);
*/
void reverse(struct deque *d) {
    struct node *n = d->first;
    d->first = d->last;
    d->last = n;
    while (n != NULL) {
        struct node *rest = n->next;
        n->next = n->prev;
        n->prev = rest;
        n = rest;
    }
}

/*@ requires \dlist(list, next, prev);
    requires \forall struct node *a; a \in \nodes(list) && a->next != \null ==> a->key <= a->next->key;
    ensures shape: \dlist(\result, next, prev);
    ensures sorted: \forall struct node *a;
        a \in \nodes(\result) && a->next != \null ==> a->key <= a->next->key;
*/
struct node *insert(struct node *list, int key) {
    struct node *before = NULL, *after = list;
    while (after != NULL && after->key < key) {
        before = after;
        after = after->next;
    }
    struct node *n = malloc(sizeof *n);
    if (n == NULL)
        return list;
    n->key = key;
    n->next = after;
    n->prev = before;
    if (after != NULL)
        after->prev = n;
    if (before == NULL)
        return n;
    before->next = n;
    return list;
}
