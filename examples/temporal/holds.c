/* Ten temporal clauses that hold. */
#include <stddef.h>

struct item { struct item *next; int done; };

/*@ requires \list(head, next);
    requires \forall struct item *a; a \in \nodes(head) ==> a->done == 0;
    ensures \list(head, next);
    temporal ends_at_null: \always(\terminated ==> at == \null);
    temporal head_stays: \always(head == \old(head));
    temporal reaches_each: \forall struct item *a; a \in \nodes(head) ==>
        (\eventually(\terminated) ==> \eventually(at == a));
    temporal never_undone: \forall struct item *a; a \in \nodes(head) ==>
        \always(a->done == 1 ==> \always(a->done == 1));
    temporal done_after_visit: \forall struct item *a; a \in \nodes(head) ==>
        (\always(a->done == 0) || \until(a->done == 0, at == a));
    temporal visits_once: \forall struct item *a; a \in \nodes(head) ==>
        \always(at == a ==> \until(at == a, \always(at != a)));
*/
void finish_all(struct item *head) {
    struct item *at = head;
    while (at != NULL) {
        at->done = 1;
        at = at->next;
    }
}

/*@ requires \list(rest, next);
    ensures \list(\result, next);
    temporal moves_each: \forall struct item *a; a \in \nodes(rest) ==>
        \always(rest == a ==> \eventually(reversed == a));
    temporal keeps_each: \forall struct item *a; a \in \nodes(rest) ==>
        \always(\terminated ==> a \in \nodes(reversed));
    temporal first_becomes_last: rest != \null ==> \eventually(\always(\old(rest)->next == \null));
*/
struct item *reverse(struct item *rest) {
    struct item *reversed = NULL;
    while (rest != NULL) {
        struct item *after = rest->next;
        rest->next = reversed;
        reversed = rest;
        rest = after;
    }
    return reversed;
}

/*@ requires \cycle(ring, next);
    ensures \cycle(ring, next);
    temporal resets_each: \forall struct item *a; a \in \nodes(ring) ==>
        \always(\terminated ==> a->done == 0);
*/
void reset(struct item *ring) {
    struct item *at = ring;
    do {
        at->done = 0;
        at = at->next;
    } while (at != ring);
}
