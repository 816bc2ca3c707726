/* Opens and closes streams. One that is left open is no leak. */
#include "streams.h"

struct mode {
    _Bool reads, writes, keeps_content;
};

static int parse(const char *text, struct mode *mode) {
    STRING(text);
    if (*text != 'r' && *text != 'w' && *text != 'a') REFUSE(EINVAL, 0);
    mode->reads = mode->keeps_content = *text == 'r', mode->writes = *text != 'r';
    for (int index = 1; index < 7 && text[index]; index++)
        if (text[index] == '+') mode->reads = mode->writes = 1;
    return 1;
}

static FILE *attach(FILE *stream, struct descriptor *descriptor, int reads, int writes) {
    stream->descriptor = descriptor, stream->reads = reads, stream->writes = writes;
    return stream;
}

static FILE *new_stream(int kind) {
    FILE *stream = __heapwright_object(sizeof *stream);
    stream->kind = kind;
    return stream;
}

static FILE *open_vaguely(const char *mode, int kind) {
    STRING(mode);
    return FAILS(ENOENT) ? NULL : new_stream(kind);
}

static struct descriptor *open_path(const char *path, struct mode *mode) {
    if (!*path) REFUSE(ENOENT, NULL);
    if (FAILS(ENOENT)) return NULL;
    struct file *file = __new_file(path, mode->reads, mode->writes);
    if (!mode->keeps_content) file->is_exact = 0;
    return __new_descriptor(file);
}

FILE *model_fopen(const char *path, const char *text) {
    STRING(path);
    if (__heapwright_abstract()) return open_vaguely(text, STREAM);
    struct mode mode;
    struct descriptor *descriptor = parse(text, &mode) ? open_path(path, &mode) : NULL;
    return descriptor ? attach(new_stream(STREAM), descriptor, mode.reads, mode.writes) : NULL;
}

FILE *model_fdopen(int number, const char *text) {
    if (__heapwright_abstract()) return open_vaguely(text, STREAM);
    struct mode mode;
    struct descriptor *found = parse(text, &mode) ? __find_descriptor(number) : NULL;
    if (!found) return NULL;
    if (mode.reads > found->file->reads || mode.writes > found->file->writes) REFUSE(EINVAL, NULL);
    if (found->file->is_buffered) found->file->is_exact = 0;
    return FAILS(ENOMEM) ? NULL : attach(new_stream(STREAM), found, mode.reads, mode.writes);
}

static FILE *open_unnamed(int kind, int reads, int writes) {
    if (FAILS(EMFILE)) return NULL;
    if (__heapwright_abstract()) return new_stream(kind);
    struct file *file = __new_file(NULL, reads, writes);
    file->is_exact = file->is_touched = kind == PIPE && reads; /* It has no size, and no position. */
    return attach(new_stream(kind), __new_descriptor(file), reads, writes);
}

FILE *model_tmpfile(void) { return open_unnamed(STREAM, 1, 1); }

FILE *model_popen(const char *command, const char *mode) {
    STRING(command), STRING(mode);
    if (*mode != 'r' && *mode != 'w') REFUSE(EINVAL, NULL);
    return open_unnamed(PIPE, *mode == 'r', *mode == 'w');
}

void model___close_stream(FILE *stream) {
    if (!__heapwright_abstract()) __file_of(stream), stream->descriptor->file = NULL;
    stream->buffer = NULL;
    if (stream->kind) __heapwright_dispose(stream);
    else stream->is_closed = 1;
}

/* Even if it fails, the stream is closed. */
int model_fclose(FILE *stream) {
    __check_stream(stream);
    if (stream->kind == PIPE) MISUSE("closes a stream from `popen`, which needs `pclose`");
    if (__heapwright_abstract()) return __close_stream(stream), MAY_FAIL(), ANY(EOF, 0);
    struct file *file = __file_of(stream);
    int is_open = file->reads || file->writes;
    __close_stream(stream);
    if (!is_open) REFUSE(EBADF, EOF);
    return FAILS(EIO) ? EOF : 0;
}

int model_pclose(FILE *stream) {
    __check_stream(stream);
    if (stream->kind != PIPE) MISUSE("closes a stream that is not from `popen`");
    __close_stream(stream);
    return MAY_FAIL(), OUTCOME(-1, 0xffff);
}

/* The stream keeps its descriptor. If the call fails, the stream is closed. */
FILE *model_freopen(const char *path, const char *text, FILE *stream) {
    __check_stream(stream), STRING(text);
    if (path) STRING(path);
    if (__heapwright_abstract()) return FAILS(ENOENT) ? __close_stream(stream), NULL : stream;
    struct mode mode;
    if (!parse(text, &mode) || (path && !*path ? __set_errno(ENOENT), 1 : FAILS(ENOENT)))
        return __close_stream(stream), NULL;
    struct file *file = __new_file(path, mode.reads, mode.writes);
    if (!mode.keeps_content) file->is_exact = 0;
    __new_descriptor(file)->file = NULL;
    struct descriptor *descriptor = stream->descriptor;
    *stream = (struct stream){.kind = stream->kind};
    descriptor->file = file;
    return attach(stream, descriptor, mode.reads, mode.writes);
}

int model_fileno(FILE *stream) {
    __check_stream(stream);
    if (!stream->kind) return stream - __standard;
    return __heapwright_abstract() ? ANY(0, MOST_INT) : stream->descriptor->number;
}
