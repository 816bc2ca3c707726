/* Strings. */
#include "model.h"

int model_memcmp(const unsigned char *a, const unsigned char *b, size_t size) {
    if (size) (void)(a[size - 1] + b[size - 1]); /* Both must be that long, wherever they differ. */
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i]) return a[i] - b[i];
    return 0;
}

const void *model_memchr(const unsigned char *bytes, int wanted, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == (unsigned char)wanted) return bytes + i;
    return NULL;
}

size_t model_strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

size_t model_strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

int model_strncmp(const unsigned char *a, const unsigned char *b, size_t most) {
    for (size_t i = 0; i < most; i++) {
        if (a[i] != b[i]) return a[i] - b[i];
        if (!a[i]) break;
    }
    return 0;
}

int model_strcmp(const char *a, const char *b) { return strncmp(a, b, -1); }

char *model_strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }

char *model_strncpy(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    memset(to + length, 0, size - length);
    return memcpy(to, from, length);
}

char *model_strncat(char *to, const char *from, size_t most) {
    size_t start = strlen(to), length = strnlen(from, most);
    memcpy(to + start, from, length);
    to[start + length] = 0;
    return to;
}

char *model_strcat(char *to, const char *from) { return strncat(to, from, -1); }

const char *model_strchr(const char *text, int wanted) {
    for (; *text != (char)wanted; text++)
        if (!*text) return NULL;
    return text;
}

const char *model_strrchr(const char *text, int wanted) {
    const char *last = NULL;
    do
        if (*text == (char)wanted) last = text;
    while (*text++);
    return last;
}

const char *model_strstr(const char *text, const char *wanted) {
    size_t length = strlen(wanted);
    for (; strncmp(text, wanted, length); text++)
        if (!*text) return NULL;
    return text;
}

char *model_strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (!copy) return NULL;
    copy[length] = 0;
    return memcpy(copy, text, length);
}

char *model_strdup(const char *text) { return strndup(text, -1); }
