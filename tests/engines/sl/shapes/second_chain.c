/* Items are kept in order, and a second chain remembers when each came. */
#include "../arrays/common.h"

struct item { struct item *next, *earlier; int key, seen; };
int main(void) {
    struct item *sorted = NULL, *newest = NULL, *it, **place;
    while (ANY) {
        it = sure(malloc(sizeof *it));
        it->key = ANY; it->seen = 0; it->earlier = newest; newest = it;
        for (place = &sorted; *place && (*place)->key < it->key;) place = &(*place)->next;
        it->next = *place; *place = it;
    }
    if (EITHER(0, 1) && sorted) { it = sorted; sorted = it->next; free(it); }
    for (it = newest; it; it = it->earlier) it->seen = 1;
    while ((it = sorted)) { sorted = it->next; free(it); }
    return 0;
}
