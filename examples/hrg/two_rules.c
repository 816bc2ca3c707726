/* A list grammar of two rules. It is not backward confluent, and is completed with a third. */
#include <stddef.h>

struct node { struct node *next; };

/*@ shape L(struct node *h, struct node *t) =
        \cell(h) && h->next == t
     || \cell(h) && L(h->next, t);
*/

/*@ requires L(list, \null) && \cell(extra);
    ensures L(list, \null);
*/
void append(struct node *list, struct node *extra) {
    struct node *last = list;
    while (last->next != NULL)
        last = last->next;
    extra->next = NULL;
    last->next = extra;
}
