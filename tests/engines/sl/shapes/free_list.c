/* A pool with a free list. */
#include "../arrays/common.h"

struct slot { struct slot *next; int value; };
static struct slot slots[64], *spare;
static struct slot *take(void) { struct slot *s = spare; if (s) spare = s->next; return s; }
static void give(struct slot *s) { s->next = spare; spare = s; }
int main(void) {
    spare = NULL;
    struct slot *stack = NULL, *s;
    for (int i = 0; i < EITHER(64, 65); i++) give(&slots[i]);
    while (ANY) {
        if (ANY && stack) { s = stack; stack = s->next; give(s); }
        else if ((s = take())) { s->value = ANY; s->next = stack; stack = s; }
    }
    int last = 0;
    for (s = stack; s; s = s->next) last = s->value;
    return last;
}
