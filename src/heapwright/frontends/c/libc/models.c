/* What the functions of the C library do to memory. `model_f` stands for `f`.

   A direct call of malloc, calloc, free, memcpy, memmove, memset, abort or exit is a command of the
   heap program. Their models serve calls through pointers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heapwright.h"

int __heapwright_input_rand(void);
unsigned char __heapwright_input_getchar(void);
_Bool __heapwright_input_eof(void);

static int unmodelled(void) { return __heapwright_any(); }

void *model_malloc(size_t size) { return malloc(size); }
void *model_calloc(size_t count, size_t size) { return calloc(count, size); }
void model_free(void *block) { free(block); }
void *model_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }
void *model_memmove(void *to, const void *from, size_t size) { return memmove(to, from, size); }
void *model_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }
void model_bzero(void *to, size_t size) { memset(to, 0, size); }
void model_reach_error(void) { __heapwright_fault("assertion", "the error function is called"); }
void model_abort(void) { abort(); }
void model_exit(int status) { exit(status); }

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

int model_abs(int number) { return number < 0 ? -number : number; }
long model_labs(long number) { return number < 0 ? -number : number; }

int model_atoi(const char *text) {
    while (*text == ' ' || (*text >= '\t' && *text <= '\r')) text++;
    int sign = *text == '-' ? -1 : 1, number = 0;
    if (*text == '-' || *text == '+') text++;
    while (*text >= '0' && *text <= '9') number = 10 * number + (*text++ - '0');
    return sign * number;
}

int model_rand(void) {
    int number = __heapwright_input_rand();
    __VERIFIER_assume(number >= 0);
    return number;
}

long model_random(void) { return rand(); }
void model_srand(unsigned seed) {}
int model_getchar(void) { return __heapwright_input_eof() ? EOF : __heapwright_input_getchar(); }

static int use(FILE *stream) {
    if (stream != stdout && stream != stderr && stream != stdin) (void)*(char *)stream;
    return unmodelled();
}

int model_puts(const char *text) { return strlen(text), unmodelled(); }
int model_fputs(const char *text, FILE *stream) { return strlen(text), use(stream); }
int model_putchar(int character) { return unmodelled(); }
int model_fputc(int character, FILE *stream) { return use(stream); }
int model_putc(int character, FILE *stream) { return use(stream); }
int model_fflush(FILE *stream) { return use(stream ? stream : stdout); }
void model_perror(const char *text) { if (text) strlen(text); }

int *model___errno_location(void) {
    static int heapwright_errno;
    return &heapwright_errno;
}

void model_qsort(char *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    char *kept = __builtin_alloca(size);
    for (size_t i = 1; i < count; i++)
        for (size_t j = i; j > 0 && compare(base + (j - 1) * size, base + j * size) > 0; j--) {
            memcpy(kept, base + j * size, size);
            memcpy(base + j * size, base + (j - 1) * size, size);
            memcpy(base + (j - 1) * size, kept, size);
        }
}
