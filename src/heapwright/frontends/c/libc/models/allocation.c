/* Allocation, beyond `malloc` and `calloc`. Each function fails where its `malloc` does. */
#include <errno.h>

#include "model.h"

#define PAGE 4096

/* With a size of 0 the old block is always freed, and the result is NULL or a block of no bytes. */
void *model_realloc(void *old, size_t size) {
    if (!old) return malloc(size);
    size_t had = __heapwright_extent(old);
    if (!size) {
        free(old);
        return UNUSUAL("realloc", 0, 1) ? malloc(0) : NULL;
    }
    void *block = malloc(size);
    if (!block) return NULL;
    memcpy(block, old, had < size ? had : size);
    if (UNUSUAL("realloc", 0, 1)) return __heapwright_replace(old, block);
    free(old);
    return block;
}

void *model_reallocarray(void *old, size_t count, size_t size) {
    if (size && count > UNLIMITED / size) return __set_errno(ENOMEM), NULL;
    return realloc(old, count * size);
}

static int is_power_of_two(size_t number) { return number && !(number & (number - 1)); }

void *model_memalign(size_t alignment, size_t size) {
    int is_valid = is_power_of_two(alignment);
    if (!is_valid && UNUSUAL("memalign", 0, 1)) return __set_errno(EINVAL), NULL;
    void *block = malloc(size);
    if (block && is_valid) __heapwright_aligned(block, alignment);
    return block;
}

void *model_aligned_alloc(size_t alignment, size_t size) {
    if (alignment && size % alignment && UNUSUAL("aligned_alloc", 0, 1)) return __set_errno(EINVAL), NULL;
    return model_memalign(alignment, size);
}

void *model_valloc(size_t size) { return model_memalign(PAGE, size); }

int model_posix_memalign(void **result, size_t alignment, size_t size) {
    if (!is_power_of_two(alignment) || alignment < sizeof(void *)) return EINVAL;
    void *block = model_memalign(alignment, size);
    if (!block) return ENOMEM;
    *result = block;
    return 0;
}
