/* Allocation, beyond `malloc` and `calloc`. */
#include "model.h"

void *model_realloc(void *old, size_t size) {
    if (!old) return malloc(size);
    size_t had = __heapwright_extent(old);
    void *block = NULL;
    if (size) {
        block = malloc(size);
        if (!block) return NULL;
        memcpy(block, old, had < size ? had : size);
    }
    free(old);
    return block;
}
