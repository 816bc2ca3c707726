/* The indices that are stored in an array stay in range. */
#include "common.h"

int main(void) {
    size_t count = up_to(100000) + 1, *next = sure(malloc(count * sizeof *next)), at = 0;
    for (size_t i = 0; i < count; i++) next[i] = up_to(count - EITHER(1, 0));
    while (ANY) at = next[at];
    free(next);
}
