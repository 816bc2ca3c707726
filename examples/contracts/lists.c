#include <stdlib.h>

struct item { int key; struct item *rest; };

/*@ requires \list(list, rest);
    ensures shape: \list(\result, rest);
    ensures cells: \nodes(\result) == \old(\nodes(list));
    ensures turned: \forall struct item *i; i \in \old(\nodes(list)) && \old(i->rest) != \null
        ==> \old(i->rest)->rest == i;
    ensures length: \length(\result, rest) == \old(\length(list, rest));
*/
struct item *turn(struct item *list) {
    struct item *done = NULL;
    while (list) {
        struct item *first = list;
        list = first->rest;
        first->rest = done;
        done = first;
    }
    return done;
}

/*@ requires \list(front, rest) && \list(back, rest);
    ensures shape: \list(\result, rest);
    ensures cells: \nodes(\result) == \old(\union(\nodes(front), \nodes(back)));
    ensures keys: \forall struct item *i; i \in \nodes(\result) ==> i->key == \old(i->key);
*/
struct item *append(struct item *front, struct item *back) {
    if (!front)
        return back;
    struct item *last = front;
    while (last->rest)
        last = last->rest;
    last->rest = back;
    return front;
}

/*@ predicate sorted(struct item *list) =
        \forall struct item *i; i \in \nodes(list) && i->rest != \null ==> i->key <= i->rest->key;
*/

/*@ requires \list(list, rest) && \cell(fresh) && sorted(list);
    ensures shape: \list(\result, rest);
    ensures order: sorted(\result);
    ensures member: fresh \in \nodes(\result);
*/
struct item *insert(struct item *list, struct item *fresh) {
    if (!list || fresh->key <= list->key) {
        fresh->rest = list;
        return fresh;
    }
    struct item *before = list;
    while (before->rest && before->rest->key < fresh->key)
        before = before->rest;
    fresh->rest = before->rest;
    before->rest = fresh;
    return list;
}

/*@ requires \list(list, rest) && victim \in \nodes(list);
    ensures \list(\result, rest);
*/
struct item *drop(struct item *list, struct item *victim) {
    struct item **link = &list;
    while (*link != victim)
        link = &(*link)->rest;
    *link = victim->rest;
    free(victim);
    return list;
}

/*@ requires \list(list, rest); */
void destroy(struct item *list) {
    while (list) {
        struct item *rest = list->rest;
        free(list);
        list = rest;
    }
}
