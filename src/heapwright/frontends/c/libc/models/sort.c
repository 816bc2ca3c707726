/* Sorts and searches arrays. All of the array must be there, and any of its elements may be compared. */
#include "model.h"

typedef int Compare(const void *, const void *);
typedef int CompareWith(const void *, const void *, void *);

#define FEW 4

static size_t whole_size(size_t count, size_t size) {
    if (size && count > UNLIMITED / size) MISUSE("is given a count that no array has");
    return count * size;
}

struct sort {
    Compare *compare;
    CompareWith *compare_with;
    void *context;
};

static int order(const struct sort *sort, const char *one, const char *other) {
    return sort->compare ? sort->compare(one, other) : sort->compare_with(one, other, sort->context);
}

/* A comparison with no side effect leaves the state as it was, so the search soon leaves this loop. */
static void compare_freely(const struct sort *sort, char *base, size_t count, size_t size) {
    while (UNUSUAL("qsort", 0, 1)) {
        if (count <= FEW) {
            size_t one = UNUSUAL("qsort", 0, count - 1), other = UNUSUAL("qsort", 0, count - 1);
            order(sort, base + one * size, base + other * size);
            continue;
        }
        for (size_t one = 0; one < count; one++)
            for (size_t other = 0; other < count; other++) order(sort, base + one * size, base + other * size);
    }
}

/* Equal elements end in any order. */
static void insert(const struct sort *sort, char *base, char *element, size_t size, char *spare) {
    char *place = element;
    for (; place > base; place -= size) {
        int sign = order(sort, place - size, element);
        if (sign < 0 || (sign == 0 && !UNUSUAL("qsort", 0, 1))) break;
    }
    if (place == element) return;
    memcpy(spare, element, size);
    memmove(place + size, place, element - place);
    memcpy(place, spare, size);
}

/* The second face: any comparisons, and any permutation. */
static void shuffle(const struct sort *sort, char *base, size_t count, size_t size, char *spare) {
    while (__heapwright_any()) {
        if (__heapwright_any()) {
            order(sort, base + UP_TO(count - 1) * size, base + UP_TO(count - 1) * size);
            continue;
        }
        char *one = base + UP_TO(count - 1) * size, *other = base + UP_TO(count - 1) * size;
        memmove(spare, one, size);
        memmove(one, other, size);
        memmove(other, spare, size);
    }
}

static void arrange(const struct sort *sort, char *base, size_t count, size_t size) {
    if (!count || !size) return (void)NOT_NULL(base);
    __heapwright_writable(base, whole_size(count, size));
    char *spare = __builtin_alloca(size);
    if (__heapwright_abstract()) return shuffle(sort, base, count, size, spare);
    if (count > 1) compare_freely(sort, base, count, size);
    for (size_t next = 1; next < count; next++) insert(sort, base, base + next * size, size, spare);
}

void model_qsort(char *base, size_t count, size_t size, Compare *compare) {
    arrange(&(struct sort){compare, NULL, NULL}, base, count, size);
}

void model_qsort_r(char *base, size_t count, size_t size, CompareWith *compare, void *context) {
    arrange(&(struct sort){NULL, compare, context}, base, count, size);
}

/* The second face of a search: any comparisons, and any element that matches, or none. */
static const char *any_match(const void *key, const char *base, size_t count, size_t size, Compare *compare) {
    while (__heapwright_any()) {
        const char *element = base + UP_TO(count - 1) * size;
        if (!compare(key, element) && __heapwright_any()) return element;
    }
    return NULL;
}

/* The result of the usual halving, or any other match. In an array that is out of order it may be missed. */
const char *model_bsearch(const void *key, const char *base, size_t count, size_t size, Compare *compare) {
    if (!count) return NOT_NULL(base), NULL;
    __heapwright_readable(base, whole_size(count, size));
    if (__heapwright_abstract()) return any_match(key, base, count, size, compare);
    if (!UNUSUAL("bsearch", 0, 1)) {
        for (size_t low = 0, high = count; low < high;) {
            size_t middle = low + (high - low) / 2;
            int sign = compare(key, base + middle * size);
            if (!sign) return base + middle * size;
            if (sign < 0) high = middle;
            else low = middle + 1;
        }
        return NULL;
    }
    const char *found = NULL;
    int last = 1, is_ordered = 1;
    for (size_t at = 0; at < count; at++) {
        int sign = compare(key, base + at * size);
        if (!sign && (!found || UNUSUAL("bsearch", 0, 1))) found = base + at * size;
        if (sign > 0 ? last <= 0 : !sign && last < 0) is_ordered = 0;
        last = sign;
    }
    return !is_ordered && UNUSUAL("bsearch", 0, 1) ? NULL : found;
}

const char *model_lfind(const void *key, const char *base, size_t *count, size_t size, Compare *compare) {
    for (size_t at = 0; at < *count; at++)
        if (!compare(key, base + at * size)) return base + at * size;
    return NULL;
}

const char *model_lsearch(const void *key, char *base, size_t *count, size_t size, Compare *compare) {
    return model_lfind(key, base, count, size, compare) ?: memcpy(base + (*count)++ * size, key, size);
}
