/* The standard streams, what makes a stream valid, and output that has no format. */
#include "streams.h"

struct stream __standard[3];
FILE *stdin = __standard, *stdout = __standard + 1, *stderr = __standard + 2;

void model___check_stream(FILE *stream) {
    if (stream == __standard + 1 || stream == __standard + 2 || stream == __standard) {
        if (stream->is_closed) MISUSE("uses a stream that was closed");
    } else {
        if (!stream) MISUSE("is given a null pointer as its stream");
        int found = __heapwright_is_object(stream);
        if (found < 0) MISUSE("uses a stream that was closed");
        if (!found || (stream->kind != STREAM && stream->kind != PIPE)) MISUSE("is given something that is no stream");
    }
    if (stream->buffer) __heapwright_writable(stream->buffer, stream->buffer_size);
}

/* Whether the stream takes output. A standard stream that has no descriptor yet is as it was at the start. */
static int begin_writing(FILE *stream) {
    if (!stream->descriptor ? stream == __standard : !stream->writes) {
        stream->has_failed = 1;
        REFUSE(EBADF, 0);
    }
    if (stream->reads && stream->descriptor->file) stream->descriptor->file->is_exact = 0;
    return stream->has_written = 1;
}

/* No case is split here. If the output failed, `ferror`, `fflush` or `fclose` will say so. */
void model___write_unheeded(FILE *stream) {
    __check_stream(stream);
    if (__heapwright_abstract() || begin_writing(stream)) MAY_FAIL();
}

void model___write_standard(int number) { __write_unheeded(number == 1 ? stdout : stderr); }

int model___write_fails(FILE *stream) {
    __check_stream(stream);
    if (__heapwright_abstract()) return __heapwright_input_failure() ? __set_errno(__heapwright_any()), 1 : 0;
    if (!begin_writing(stream)) return 1;
    return FAILS(ENOSPC) ? stream->has_failed = 1 : 0;
}

int model_fputc(int character, FILE *stream) { return __write_fails(stream) ? EOF : (unsigned char)character; }
int model_putchar(int character) { return model_fputc(character, stdout); }

int model_fputs(const char *text, FILE *stream) {
    STRING(text);
    return __write_fails(stream) ? EOF : 1 + UNUSUAL("fputs", -1, MOST_INT - 1);
}

int model_puts(const char *text) {
    long long usual = strnlen(text, MOST_INT - 1) + 1;
    return __write_fails(stdout) ? EOF : usual + UNUSUAL("puts", -usual, MOST_INT - usual);
}

/* The product may wrap, but not if both factors are in bounds. */
static int has_items(const void *from, size_t size, size_t count) {
    if (!size || !count) return 0;
    __heapwright_readable(from, size), __heapwright_readable(from, count);
    return __heapwright_readable(from, size * count), 1;
}

void model___fwrite_unheeded(const void *from, size_t size, size_t count, FILE *stream) {
    has_items(from, size, count), __write_unheeded(stream);
}

size_t model_fwrite(const void *from, size_t size, size_t count, FILE *stream) {
    if (!has_items(from, size, count)) return __check_stream(stream), 0;
    return __write_fails(stream) ? __heapwright_between("failure", 0, count - 1) : count;
}

int model_fflush(FILE *stream) {
    if (stream) __check_stream(stream);
    if (stream && !__heapwright_abstract() && stream->pushed) __file_of(stream)->is_exact = 0; /* It may drop that. */
    if (!FAILS(ENOSPC)) return 0;
    if (stream && !__heapwright_abstract()) stream->has_failed = 1;
    return EOF;
}

void model_perror(const char *text) {
    if (text) STRING(text);
    __write_unheeded(stderr);
}

void model_flockfile(FILE *stream) { __check_stream(stream); }
int model_ftrylockfile(FILE *stream) { return __check_stream(stream), 0; }
