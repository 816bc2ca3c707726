#include <stdlib.h>

struct node { struct node *next, *other; int key; };

/*@ shape dll(struct node *first, struct node *before, struct node *last, struct node *after) =
        first == after && last == before
     || \cell(first) && first->other == before && dll(first->next, first, last, after);

    shape owned(struct node *item, struct node *owner) =
        item == \null
     || \cell(item) && item->other == owner && owned(item->next, owner);

    shape nested(struct node *outer) =
        outer == \null
     || \cell(outer) && \list(outer->other, next) && nested(outer->next);

    shape three(struct node *from, struct node *to) =
        \cell(from) && from->next == to
     || \cell(from) && three(from->next, to)
     || (\exists struct node *middle; three(from, middle) && three(middle, to));
*/

/*@ requires dll(first, \null, last, \null);
    ensures shape: dll(first, \null, last, \null);
*/
void there_and_back(struct node *first, struct node *last) {
    struct node *item = first;
    while (item != NULL && item->key > 0)
        item = item->next;
    while (item != NULL)
        item = item->other;
}

/*@ requires \cell(owner) && owned(owner->next, owner);
    ensures shape: \cell(owner) && owned(owner->next, owner);
*/
void count(struct node *owner) {
    for (struct node *item = owner->next; item != NULL; item = item->next)
        item->other->key = 1;
}

/*@ requires nested(outer);
    ensures shape: nested(outer);
*/
void clear(struct node *outer) {
    for (struct node *row = outer; row != NULL; row = row->next)
        for (struct node *item = row->other; item != NULL; item = item->next)
            item->key = 0;
}

/*@ requires three(first, \null);
    ensures shape: three(first, \null);
*/
void walk(struct node *first) {
    for (struct node *item = first; item != NULL; item = item->next)
        item->key = 0;
}
