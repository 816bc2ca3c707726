/* Measures and copies strings. */
#include "model.h"

size_t model_strlen(const char *text) { return strlen(text); }
size_t model_strnlen(const char *text, size_t most) { return strnlen(text, most); }

static void keep_apart(const char *to, size_t written, const char *from, size_t read) {
    if (__heapwright_overlap(to, written, from, read)) MISUSE("copies between ranges that overlap");
}

/* Writes `length` bytes of `from`, none of which is zero, and a terminator. Returns where that is. */
static char *put(char *to, const char *from, size_t length) {
    if (__heapwright_vague_bytes(from, length)) {
        __heapwright_string(to, length);
    } else {
        __heapwright_writable(to, length + 1);
        memmove(to, from, length);
        to[length] = 0;
    }
    return to + length;
}

char *model_stpcpy(char *to, const char *from) {
    size_t length = strlen(from);
    keep_apart(to, length + 1, from, length + 1);
    return put(to, from, length);
}

char *model_strcpy(char *to, const char *from) {
    if (to && to == from) __heapwright_unmodelled("`strcpy(s, s)`, which compilers remove, is not modelled");
    return model_stpcpy(to, from), to;
}

char *model_stpncpy(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    if (length == size) return keep_apart(to, size, from, size), (char *)memcpy(to, from, size) + size;
    keep_apart(to, size, from, length + 1);
    memset(to, 0, size);
    return put(to, from, length);
}

char *model_strncpy(char *to, const char *from, size_t size) { return model_stpncpy(to, from, size), to; }

char *model_strncat(char *to, const char *from, size_t most) {
    size_t start = strlen(to), length = strnlen(from, most);
    keep_apart(to, start + length + 1, from, length < most ? length + 1 : length);
    if (__heapwright_vague(to)) __heapwright_string(to + start, length);
    else put(to + start, from, length);
    return to;
}

char *model_strcat(char *to, const char *from) { return model_strncat(to, from, UNLIMITED); }

size_t model_strlcpy(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (!size) return length;
    size_t kept = length < size ? length : size - 1;
    keep_apart(to, kept + 1, from, length + 1);
    put(to, from, kept);
    return length;
}

size_t model_strlcat(char *to, const char *from, size_t size) {
    size_t start = size ? strnlen(to, size) : 0;
    if (start < size) keep_apart(to, start + 1, from, strlen(from) + 1);
    return start + model_strlcpy(to + start, from, size - start);
}

/* In the C locale it is a copy. What does not fit leaves any bytes. */
size_t model_strxfrm(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (length < size) model_stpcpy(to, from);
    else if (size) __heapwright_havoc(to, size);
    return length;
}

char *model_strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy) put(copy, text, length);
    return copy;
}

char *model_strdup(const char *text) { return model_strndup(text, UNLIMITED); }
