/* Each function is named for its outcome: a clause called `ok...` holds, and one called `bad...` does not. */
#include <stdlib.h>

struct node { struct node *next, *prev; int key; };
struct tree { struct tree *left, *right, *up; };
struct queue { struct node *head, *tail; };

/*@ requires \list(x, next);
    ensures ok_shape: \dlist(x, next, prev);
    ensures ok_cells: \nodes(x) == \old(\nodes(x));
    ensures ok_keys: \forall struct node *a; a \in \old(\nodes(x)) ==> a->key == \old(a->key);
    ensures bad_short: x == \null || x->next == \null || x->next->next == \null;
*/
void link_back(struct node *x) {
    for (struct node *before = NULL; x != NULL; x = x->next) {
        x->prev = before;
        before = x;
    }
}

/*@ requires \dlist(x, next, prev);
    ensures ok_list: \list(x, next);
    ensures bad_dlist: \dlist(x, next, prev);
    ensures bad_keys: \forall struct node *a; a \in \old(\nodes(x)) ==> a->key == \old(a->key);
*/
void spoil_third(struct node *x) {
    if (x != NULL && x->next != NULL && x->next->next != NULL) {
        x->next->next->prev = x;
        x->next->next->key = 7;
    }
}

/*@ requires \cycle(x, next);
    ensures ok_ring: \cycle(\result, next);
    ensures bad_list: \list(\result, next);
    ensures bad_small: \result->next == \result || \result->next->next == \result;
*/
struct node *rotate(struct node *x) { return x->next; }

/*@ requires \lseg(x, y, next) && \list(y, next);
    ensures ok_parts: \lseg(x, y, next) && \list(y, next);
    ensures ok_result: \result == y;
    ensures bad_disjoint: \list(x, next) && \list(y, next);
    ensures bad_empty: x == y || x->next == y;
*/
struct node *walk(struct node *x, struct node *y) {
    while (x != y)
        x = x->next;
    return x;
}

/*@ requires \valid(q) && \dlseg(q->head, q->tail, next, prev);
    ensures ok_queue: \dlseg(q->head, q->tail, next, prev);
    ensures ok_key: q->tail->key == key;
    ensures bad_head: q->head == \old(q->head);
    ensures bad_first: q->head == q->tail || q->head->next == q->tail;
*/
void enqueue(struct queue *q, int key) {
    struct node *fresh = malloc(sizeof *fresh);
    if (fresh == NULL)
        abort();
    fresh->key = key;
    fresh->next = NULL;
    fresh->prev = q->tail;
    if (q->tail == NULL)
        q->head = fresh;
    else
        q->tail->next = fresh;
    q->tail = fresh;
}

/*@ requires \ptree(t, up, left, right);
    ensures ok_tree: \ptree(t, up, left, right);
    ensures ok_back: \result == t;
    ensures bad_leaf: t == \null || t->left == \null || t->left->right == \null;
*/
struct tree *down_and_up(struct tree *t) {
    while (t != NULL && t->left != NULL)
        t = t->left;
    while (t != NULL && t->up != NULL)
        t = t->up;
    return t;
}

/*@ requires \list(x, next);
    requires \forall struct node *a; a \in \nodes(x) && a->next != \null ==> a->key <= a->next->key;
    ensures ok_list: \list(\result, next);
    ensures ok_sorted: \forall struct node *a; a \in \nodes(\result) && a->next != \null ==> a->key <= a->next->key;
    ensures bad_strict: \forall struct node *a; a \in \nodes(\result) && a->next != \null ==> a->key < a->next->key;
    ensures bad_cells: \nodes(\result) == \old(\nodes(x));
*/
struct node *insert(struct node *x, int key) {
    struct node **link = &x, *fresh = malloc(sizeof *fresh);
    if (fresh == NULL)
        return x;
    while (*link != NULL && (*link)->key < key)
        link = &(*link)->next;
    fresh->key = key;
    fresh->next = *link;
    *link = fresh;
    return x;
}

/*@ requires \graph(t, left, right);
    ensures ok_graph: \graph(t, left, right);
    ensures bad_tree: \tree(t, left, right);
    ensures bad_small: \forall struct tree *a; a \in \nodes(t) ==> a == t || a == t->left || a == t->right;
*/
void leave_alone(struct tree *t) {}

/*@ requires \valid(q) && \list(q->head, next);
    ensures ok_list: \list(\result, next);
    ensures ok_head: \result == \old(q->head);
    ensures bad_empty: \result == \null;
*/
struct node *unwrap(struct queue *q) {
    struct node *head = q->head;
    free(q);
    return head;
}
