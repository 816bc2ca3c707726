#include "prelude.h"

struct node { struct node *next, *prev; };

int main(void) {
    struct node *last = NULL, *n;
    while (MAYBE) {
        NEW(n)->prev = last;
        if (last) last->next = n;
        last = n;
    }
    while (last && last->prev && MAYBE) {
        last = last->prev;
        EITHER(, if (last->prev && last->prev->prev) last->prev->prev = NULL;)
    }
    while (last && last->next) last = last->next;
    for (; last; last = n) { n = last->prev; free(last); }
}
