/* Each function breaks its contract. The comment after its name gives the finding. */
#include <stdlib.h>

struct node { struct node *next; int value; };
struct pair { struct pair *next, *prev; };
struct tree { struct tree *left, *right; };
struct queue { struct node *head; int size; };
struct node *top;

/*@ shape positive(struct node *x) = x == \null || (\cell(x) && x->value > 0 && positive(x->next));
    logic integer total(struct node *x) = x == \null ? 0 : x->value + total(x->next);
    type invariant counted(struct queue *q) = \list(q->head, next) && q->size == \length(q->head, next);
*/

//@ requires positive(x); ensures positive(x);
void decrement(struct node *x) { // postcondition
    if (x) x->value--;
}

//@ requires \list(x, next); ensures \list(x, next) && total(x) == \old(total(x));
void clear_third(struct node *x) { // postcondition
    if (x && x->next && x->next->next) x->next->next->value = 0;
}

//@ requires \list(x, next); ensures \list(x, next) && \list(\result, next);
struct node *share(struct node *x) { // postcondition
    return x;
}

//@ requires \dlist(x, next, prev); ensures \dlist(\result, next, prev);
struct pair *behead(struct pair *x) { // postcondition
    struct pair *rest = x ? x->next : NULL;
    free(x);
    return rest;
}

//@ requires \tree(t, left, right); ensures \tree(t, left, right);
void graft(struct tree *t) { // postcondition
    if (t && !t->left) t->left = t->right;
}

//@ requires \list(x, next); ensures \list(x, next); ensures \exists integer i; 0 <= i < 3 && \result == 2 * i;
int odd(struct node *x) { // postcondition
    return x ? 3 : 4;
}

/*@ requires \list(x, next); ensures \list(x, next);
    behavior some: assumes x != \null; ensures \result == x->value; */
int head(struct node *x) { // postcondition
    return x && !x->next ? x->value : 0;
}

void forget_size(struct queue *q) { // postcondition
    struct node *first = q->head;
    if (first) { q->head = first->next; free(first); }
}

//@ requires \list(x, next); ensures \list(x, next); assigns \nothing;
void scribble(struct node *x) { // assigns
    if (x) x->value = 1;
}

//@ requires \list(x, next);
void keep_quiet(struct node *x) { // leak
}

//@ requires \list(top, next); ensures \list(top, next);
void pop(void) { // leak
    if (top) top = top->next;
}

//@ requires \list(x, next); ensures \list(x, next);
int second(struct node *x) { // invalid-deref
    return x ? x->next->value : 0;
}

//@ requires \graph(x, next); ensures \graph(x, next);
void walk(struct node *x) { // nontermination
    while (x) x = x->next;
}

//@ requires \list(x, next) && x != \null; ensures \list(x, next);
static int first(struct node *x) { return x->value; }

//@ requires \list(x, next); ensures \list(x, next);
int call_on_rest(struct node *x) { // precondition
    return x ? first(x->next) : 0;
}

//@ requires \list(x, next); ensures \list(\result, next);
struct node *shuffle(struct node *x);

//@ requires \list(x, next) && x != \null; ensures \list(\result, next);
struct node *trust_too_much(struct node *x) { // invalid-deref
    x = shuffle(x);
    x->value = 0;
    return x;
}

//@ requires \list(x, next); ensures \list(x, next);
void claim(struct node *x) { // assertion
    struct node *dead = x;
    //@ assert dead == \null || dead->next == \null;
}

//@ requires \list(x, next); ensures \list(x, next);
void hold(struct node *x) { // invariant
    //@ loop invariant \length(x, next) < 2;
    while (x) x = x->next;
}

/*@ requires \list(x, next); ensures \list(x, next);
    temporal \forall struct node *a; a \in \nodes(x) ==> \eventually(at == a); */
void hop(struct node *x) { // temporal
    for (struct node *at = x; at && at->next;) at = at->next->next;
}

//@ ensures \result == \null || (\cell(\result) && \result->next == \null);
struct node *make_unlinked(void) { // postcondition
    return malloc(sizeof(struct node));
}

//@ requires \list(x, next); ensures \list(x, next);
void churn(struct node *x) { // nontermination
    while (x) free(malloc(1));
}
