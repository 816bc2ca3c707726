/* Buffering, of which a program can only see that its own buffer must last as long as the stream. */
#include "streams.h"

void __set_buffer(FILE *stream, char *buffer, size_t size);

/* The standard streams are flushed after `main` has returned. */
static void flush_at_exit(void) {
    for (FILE *stream = __standard + 1; stream < __standard + 3; stream++)
        if (stream->buffer) __heapwright_readable(stream->buffer, stream->buffer_size);
}

void model___set_buffer(FILE *stream, char *buffer, size_t size) {
    __check_stream(stream);
    if (buffer) {
        __heapwright_havoc(buffer, size);
        if (!stream->kind && !stream->buffer) atexit(flush_at_exit);
    }
    stream->buffer = buffer, stream->buffer_size = buffer ? size : 0;
}

int model_setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    if (mode < _IOFBF || mode > _IONBF || UNUSUAL("setvbuf", 0, 1)) return __check_stream(stream), EOF;
    return __set_buffer(stream, mode == _IONBF ? NULL : buffer, size), 0;
}

void model_setbuf(FILE *stream, char *buffer) { __set_buffer(stream, buffer, BUFSIZ); }
void model_setbuffer(FILE *stream, char *buffer, size_t size) { __set_buffer(stream, buffer, size); }
void model_setlinebuf(FILE *stream) { __check_stream(stream); }
