/* Streams. */
#include "model.h"

#include <stdio.h>

unsigned char __heapwright_input_getchar(void);
_Bool __heapwright_input_eof(void);

static int unmodelled(void) { return __heapwright_any(); }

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
