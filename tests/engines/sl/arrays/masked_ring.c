/* A ring whose size is a power of two. */
#include "common.h"

int main(void) {
    size_t size = 4, head = 0;
    while (ANY && size < 100000) size *= 2;
    int *ring = sure(malloc(size * sizeof *ring));
    while (ANY) ring[head] = 1, head = EITHER((head + 1) & (size - 1), (head + 1) % (size + 1));
    free(ring);
}
