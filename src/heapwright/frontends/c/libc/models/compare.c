/* Compares strings. */
#include "model.h"

static int lower(int byte) { return byte <= 'Z' && byte >= 'A' ? byte - 'A' + 'a' : byte; }

/* The second face. Equal strings are equally long, so what follows a prefix that matched may be read. */
static int any_order(const char *one, const char *other, size_t most) {
    int order = __heapwright_any();
    if (!order) __VERIFIER_assume(strnlen(one, most) == strnlen(other, most));
    return order;
}

static int compare(const char *one, const char *other, size_t most, int ignores_case) {
    __heapwright_terminated(one, most);
    __heapwright_terminated(other, most);
    if (!most) return NOT_NULL(one), NOT_NULL(other), 0;
    if (__heapwright_vague(one) || __heapwright_vague(other)) return any_order(one, other, most);
    for (size_t at = 0; at < most; at++) {
        int left = ((const unsigned char *)one)[at], right = ((const unsigned char *)other)[at];
        if (ignores_case) left = lower(left), right = lower(right);
        if (left != right) return ORDER("strcmp", left < right);
        if (!left) break;
    }
    return 0;
}

int model_strcmp(const char *one, const char *other) { return compare(one, other, UNLIMITED, 0); }
int model_strncmp(const char *one, const char *other, size_t most) { return compare(one, other, most, 0); }
int model_strcasecmp(const char *one, const char *other) { return compare(one, other, UNLIMITED, 1); }
int model_strncasecmp(const char *one, const char *other, size_t most) { return compare(one, other, most, 1); }

/* The order of versions is not modelled. */
int model_strverscmp(const char *one, const char *other) {
    return compare(one, other, UNLIMITED, 0) ? __heapwright_any() : 0;
}

static const char *find(const char *text, const char *wanted, int ignores_case) {
    STRING(text);
    size_t length = strlen(wanted);
    if (!length) return text;
    if (__heapwright_vague(text) || __heapwright_vague(wanted)) {
        size_t whole = strlen(text);
        return length > whole || __heapwright_any() ? NULL : __heapwright_somewhere(text, text + whole - length);
    }
    for (const unsigned char *rest = (const unsigned char *)text; *rest; rest++) {
        size_t at = 0;
        for (; at < length; at++) {
            int left = rest[at], right = ((const unsigned char *)wanted)[at];
            if (ignores_case ? lower(left) != lower(right) : left != right) break;
        }
        if (at == length) return (const char *)rest;
    }
    return NULL;
}

const char *model_strstr(const char *text, const char *wanted) { return find(text, wanted, 0); }
const char *model_strcasestr(const char *text, const char *wanted) { return find(text, wanted, 1); }
