/* Ranges of bytes. */
#include "model.h"

typedef const unsigned char *Bytes;

void model_bzero(void *to, size_t size) { memset(to, 0, size); }
void model_bcopy(const void *from, void *to, size_t size) { memmove(to, from, size); }
void *model_mempcpy(void *to, const void *from, size_t size) { return (char *)memcpy(to, from, size) + size; }

/* All of the range must be there, wherever the result is settled. */
static void require(Bytes start, size_t size) {
    if (size) __heapwright_readable(start, size);
    else NOT_NULL(start);
}

static size_t common_length(Bytes one, Bytes other, size_t size) {
    size_t length = 0;
    while (length < size && one[length] == other[length]) length++;
    return length;
}

int model_memcmp(Bytes one, Bytes other, size_t size) {
    require(one, size);
    require(other, size);
    if (__heapwright_vague_bytes(one, size) || __heapwright_vague_bytes(other, size)) return __heapwright_any();
    size_t at = common_length(one, other, size);
    return at == size ? 0 : ORDER("memcmp", one[at] < other[at]);
}

/* For second faces: NULL, or any of so many places. */
static Bytes anywhere(Bytes start, size_t places) {
    if (!places) return NULL;
    Bytes found = (Bytes)__heapwright_somewhere(start, start + places);
    return found < start + places ? found : NULL;
}

/* It stops at the first match, so the range may be shorter than `size`. */
Bytes model_memchr(Bytes start, int wanted, size_t size) {
    if (!size) require(start, 0);
    if (__heapwright_vague_bytes(start, size) || is_vague_byte(wanted))
        return require(start, size), anywhere(start, size);
    for (size_t at = 0; at < size; at++)
        if (start[at] == (unsigned char)wanted) return start + at;
    return NULL;
}

Bytes model_memrchr(Bytes start, int wanted, size_t size) {
    require(start, size);
    if (__heapwright_vague_bytes(start, size) || is_vague_byte(wanted)) return anywhere(start, size);
    for (size_t at = size; at > 0; at--)
        if (start[at - 1] == (unsigned char)wanted) return start + at - 1;
    return NULL;
}

Bytes model_rawmemchr(Bytes start, int wanted) {
    if (!(unsigned char)wanted) return start + strlen((const char *)start);
    while (*start != (unsigned char)wanted) start++;
    return start;
}

Bytes model_memmem(Bytes start, size_t size, Bytes wanted, size_t length) {
    require(start, size);
    require(wanted, length);
    if (length > size) return NULL;
    if (__heapwright_vague_bytes(start, size) || __heapwright_vague_bytes(wanted, length))
        return anywhere(start, size - length + 1);
    for (size_t at = 0; at <= size - length; at++)
        if (common_length(start + at, wanted, length) == length) return start + at;
    return NULL;
}

void *model_memccpy(char *to, Bytes from, int last, size_t size) {
    Bytes found = model_memchr(from, last, size);
    size_t length = found ? (size_t)(found - from) + 1 : size;
    memcpy(to, from, length);
    return found ? to + length : NULL;
}
