/* Reads integers from strings. */
#include <errno.h>

#include "model.h"

#include "digits.h"

typedef unsigned long long Magnitude;

/* Passes `0x`, and since C23 `0b`, where a digit follows. Settles a base of 0. */
static const unsigned char *after_prefix(const unsigned char *text, unsigned *base) {
    if ((*base == 0 || *base == 16) && text[0] == '0' && is_letter(text[1], 'x') && digit(text[2], 16) < 16)
        return *base = 16, text + 2;
    if ((*base == 0 || *base == 2) && text[0] == '0' && is_letter(text[1], 'b') && digit(text[2], 2) < 2)
        if (UNUSUAL("strtol", 0, 1)) return *base = 2, text + 2;
    if (!*base) *base = *text == '0' ? 8 : 10;
    return text;
}

/* The magnitude, or `limit` with ERANGE if it is larger. A negative number may exceed a signed limit by 1. */
static Magnitude parse(const char *text, const char **end, unsigned base, Magnitude limit, int is_signed, int *is_negative) {
    const unsigned char *first = after_prefix(after_sign((const unsigned char *)text, is_negative), &base);
    const unsigned char *next = first;
    Magnitude value = 0;
    int is_too_large = 0;
    if (is_signed && *is_negative) limit++;
    for (unsigned more; (more = digit(*next, base)) < base; next++) {
        if (value > limit / base || (value == limit / base && more > limit % base)) is_too_large = 1, value = limit;
        else value = value * base + more;
    }
    if (end) *end = next > first ? (const char *)next : text;
    if (next == first) __may_set_errno(EINVAL);
    if (is_too_large) {
        __set_errno(ERANGE);
        if (!is_signed) *is_negative = 0;
    }
    return value;
}

static int refuse_base(const char *text, const char **end) {
    if (end && UNUSUAL("strtol", 0, 1)) *end = text;
    return __set_errno(EINVAL), 0;
}

#define READER(Integer, name, limit, is_signed) \
    Integer model_##name(const char *text, const char **end, int base) { \
        STRING(text); \
        if (base < 0 || base == 1 || base > 36) return refuse_base(text, end); \
        if (__heapwright_vague(text)) return stop_anywhere(text, end), __heapwright_any(); \
        int is_negative = 0; \
        Magnitude value = parse(text, end, base, limit, is_signed, &is_negative); \
        return is_negative ? -value : value; \
    }
READER(long, strtol, __LONG_MAX__, 1)
READER(long long, strtoll, __LONG_LONG_MAX__, 1)
READER(unsigned long, strtoul, -1ul, 0)
READER(unsigned long long, strtoull, -1ull, 0)

/* A number that does not fit gives any result; glibc's is that of `strtol`. */
#define PLAIN_READER(Integer, name, reader, most) \
    Integer model_##name(const char *text) { \
        if (__heapwright_vague(text)) return STRING(text), stop_anywhere(text, NULL), __heapwright_any(); \
        long long value = model_##reader(text, NULL, 10); \
        if (value < (most) && value >= -(most)) return value; \
        return UNUSUAL(#name, 0, 1) ? __heapwright_any() : value; \
    }
PLAIN_READER(int, atoi, strtol, MOST_INT + (sizeof(long) > sizeof(int)) * 1ll)
PLAIN_READER(long, atol, strtol, __LONG_MAX__)
PLAIN_READER(long long, atoll, strtoll, __LONG_LONG_MAX__)
