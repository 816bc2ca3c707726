/* One pass is not enough. */
#include <stddef.h>

struct node { struct node *next; int data; };

/*@ requires \list(list, next);
    ensures shape: \list(list, next);
    ensures sorted: \forall struct node *n; n \in \nodes(list) && n->next != \null
        ==> n->data <= n->next->data;
*/
void sort(struct node *list) {
    for (struct node *n = list; n && n->next; n = n->next)
        if (n->data > n->next->data) {
            int larger = n->data;
            n->data = n->next->data;
            n->next->data = larger;
        }
}
