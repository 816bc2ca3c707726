/* Owners are inserted and removed by memmove, in an array that grows. */
#include "common.h"

int main(void) {
    int **items = NULL;
    size_t count = 0, room = 0;
    while (ANY) {
        if (count == room) {
            if (room > 100000) abort();
            room = 2 * room + 1;
            int **larger = sure(realloc(items, room * sizeof *items));
            items = larger;
        }
        size_t at = up_to(count);
        if (at < count && ANY) {
            free(items[at]);
            memmove(items + at, items + at + 1, (--count - at) * sizeof *items);
        } else {
            memmove(items + at + 1, items + at, (count++ - at) * sizeof *items);
            items[at] = sure(malloc(sizeof(int)));
        }
    }
    for (size_t i = EITHER(0, 1); i < count; i++) free(items[i]);
    free(items);
}
