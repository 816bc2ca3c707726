#include "../drive.h"
struct stack { long count; long items[4]; };
int main(void) {
    struct stack *s = calloc(1, sizeof *s);
    if (!s) return 0;
    long top = s->items[s->count - 1]; // invalid-deref
    free(s);
    return top != 0;
}
