/* Sorting and searching. */
#include "model.h"

void model_qsort(char *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    char *kept = __builtin_alloca(size);
    for (size_t i = 1; i < count; i++)
        for (size_t j = i; j > 0 && compare(base + (j - 1) * size, base + j * size) > 0; j--) {
            memcpy(kept, base + j * size, size);
            memcpy(base + j * size, base + (j - 1) * size, size);
            memcpy(base + (j - 1) * size, kept, size);
        }
}
