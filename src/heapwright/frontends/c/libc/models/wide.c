/* Wide strings. No input is one, so these need no second face. */
#include <wchar.h>

#include "model.h"

typedef const wchar_t *Text;

static size_t bytes(size_t count) {
    if (count > UNLIMITED / sizeof(wchar_t)) MISUSE("is given a count that no array has");
    return count * sizeof(wchar_t);
}

static void keep_apart(Text to, size_t written, Text from, size_t read) {
    if (__heapwright_overlap(to, bytes(written), from, bytes(read))) MISUSE("copies between ranges that overlap");
}

wchar_t *model_wmemcpy(wchar_t *to, Text from, size_t count) { return memcpy(to, from, bytes(count)); }
wchar_t *model_wmemmove(wchar_t *to, Text from, size_t count) { return memmove(to, from, bytes(count)); }

wchar_t *model_wmemset(wchar_t *to, wchar_t value, size_t count) {
    if (!value) return memset(to, 0, bytes(count));
    __heapwright_writable(to, bytes(count));
    if (__heapwright_abstract() && count > 8) return __heapwright_havoc(to, bytes(count)), to;
    for (size_t at = 0; at < count; at++) to[at] = value;
    return to;
}

Text model_wmemchr(Text start, wchar_t wanted, size_t count) {
    for (size_t at = 0; at < count; at++)
        if (start[at] == wanted) return start + at;
    return NULL;
}

int model_wmemcmp(Text one, Text other, size_t count) {
    __heapwright_readable(one, bytes(count));
    __heapwright_readable(other, bytes(count));
    for (size_t at = 0; at < count; at++)
        if (one[at] != other[at]) return ORDER("wmemcmp", one[at] < other[at]);
    return 0;
}

size_t model_wcsnlen(Text text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

size_t model_wcslen(Text text) { return model_wcsnlen(text, UNLIMITED); }

/* How many characters are read of a string of which `most` may be. */
static size_t extent(Text text, size_t most) {
    size_t length = model_wcsnlen(text, most);
    return length < most ? length + 1 : length;
}

int model_wcsncmp(Text one, Text other, size_t most) {
    size_t left = extent(one, most), right = extent(other, most);
    return model_wmemcmp(one, other, left < right ? left : right);
}

int model_wcscmp(Text one, Text other) { return model_wcsncmp(one, other, UNLIMITED); }

wchar_t *model_wcscpy(wchar_t *to, Text from) {
    size_t count = extent(from, UNLIMITED);
    return keep_apart(to, count, from, count), model_wmemcpy(to, from, count);
}

wchar_t *model_wcsncpy(wchar_t *to, Text from, size_t count) {
    size_t read = extent(from, count);
    keep_apart(to, count, from, read);
    return model_wmemcpy(model_wmemset(to, 0, count), from, read);
}

wchar_t *model_wcsncat(wchar_t *to, Text from, size_t most) {
    size_t start = model_wcslen(to), length = model_wcsnlen(from, most);
    keep_apart(to, start + length + 1, from, extent(from, most));
    model_wmemmove(to + start, from, length)[length] = 0;
    return to;
}

wchar_t *model_wcscat(wchar_t *to, Text from) { return model_wcsncat(to, from, UNLIMITED); }

wchar_t *model_wcsdup(Text text) {
    size_t size = bytes(extent(text, UNLIMITED));
    wchar_t *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

Text model_wcschr(Text text, wchar_t wanted) { return model_wmemchr(text, wanted, extent(text, UNLIMITED)); }

Text model_wcsrchr(Text text, wchar_t wanted) {
    for (size_t at = extent(text, UNLIMITED); at > 0; at--)
        if (text[at - 1] == wanted) return text + at - 1;
    return NULL;
}

Text model_wcsstr(Text text, Text wanted) {
    size_t whole = model_wcslen(text), length = model_wcslen(wanted);
    for (size_t start = 0; start + length <= whole; start++) {
        size_t at = 0;
        while (at < length && text[start + at] == wanted[at]) at++;
        if (at == length) return text + start;
    }
    return NULL;
}

static size_t span(Text text, Text set, int of_members) {
    size_t length = model_wcslen(text), members = model_wcslen(set), at = 0;
    while (at < length && (model_wmemchr(set, text[at], members) != NULL) == of_members) at++;
    return at;
}

size_t model_wcsspn(Text text, Text set) { return span(text, set, 1); }
size_t model_wcscspn(Text text, Text set) { return span(text, set, 0); }

Text model_wcspbrk(Text text, Text set) {
    text += span(text, set, 0);
    return *text ? text : NULL;
}

wchar_t *model_wcstok(wchar_t *text, Text delimiters, wchar_t **rest) {
    if (!text && !(text = *rest)) return NULL;
    wchar_t *token = text + span(text, delimiters, 1), *end = token + span(token, delimiters, 0);
    *rest = *end ? end + 1 : NULL;
    if (*end) *end = 0;
    return end > token ? token : NULL;
}
