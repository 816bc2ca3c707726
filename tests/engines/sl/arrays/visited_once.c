/* A stack has room for each vertex, as none is pushed twice. */
#include "common.h"

int main(void) {
    size_t count = up_to(100000) + 1, height = 0;
    char *is_seen = sure(calloc(count, 1));
    size_t *stack = sure(malloc(count * sizeof *stack));
    while (ANY) {
        size_t vertex = up_to(count - 1);
        if (is_seen[vertex]) continue;
        stack[height++] = vertex;
        is_seen[vertex] = EITHER(1, 0);
    }
    free(is_seen), free(stack);
}
