/* Ten temporal clauses that do not hold. Each is refuted with a run. */
#include <stddef.h>

struct item { struct item *next; int done; };

/*@ requires \list(head, next);
    requires \forall struct item *a; a \in \nodes(head) ==> a->done == 0;
    ensures \list(head, next);
    temporal never_ends: \always(!\terminated);
    temporal ends_at_head: \always(\terminated ==> at == head);
    temporal reaches_each: \forall struct item *a; a \in \nodes(head) ==> \eventually(at == a);
    temporal finishes_each: \forall struct item *a; a \in \nodes(head) ==> \eventually(a->done == 1);
    temporal changes_nothing: \forall struct item *a; a \in \nodes(head) ==> \always(a->done == 0);
    temporal comes_back: \forall struct item *a; a \in \nodes(head) ==>
        \always(at == a ==> \always(\eventually(at == a)));
*/
void finish_every_other(struct item *head) {
    struct item *at = head;
    while (at != NULL) {
        at->done = 1;
        at = at->next == NULL ? NULL : at->next->next;
    }
}

/*@ requires \list(rest, next);
    ensures \list(\result, next);
    temporal keeps_links: \forall struct item *a; a \in \nodes(rest) ==> \always(a->next == \old(a->next));
    temporal first_stays_first: rest != \null ==> \eventually(\always(reversed == \old(rest)));
    temporal waits_its_turn: \forall struct item *a; a \in \nodes(rest) ==>
        \until(reversed != a, \terminated);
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
    temporal ends: \eventually(\terminated);
*/
void poll(struct item *ring) {
    for (struct item *at = ring; at != NULL; at = at->next)
        at->done = 0;
}
