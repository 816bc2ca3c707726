/* Positions in files. They are exact until a file that was read is sought in: so measuring a file, and then
   reading it once, is followed byte by byte. Any file may be a pipe, in which seeking fails. */
#include "streams.h"

#define FARTHEST ((long long)__LONG_MAX__)

/* Whether a seek may have gone beyond the end of every input. */
static _Bool has_gone_far;

static long long any_position(void) { return ANY(0, has_gone_far ? FARTHEST : __heapwright_longest()); }

static void note_offset(long offset, int whence) {
    if (offset > (whence == SEEK_SET ? (long)__heapwright_longest() : 0)) has_gone_far = 1;
}

long long model___size_of(struct file *file) {
    if (file->is_exact && !file->is_sized && !file->is_touched) {
        file->size = __heapwright_between("file_size", 0, __heapwright_longest());
        file->is_sized = 1;
        if (UNUSUAL("file size", 0, 1)) file->is_exact = 0; /* It may change, or mean nothing, as in /proc. */
    }
    return file->is_exact && file->is_sized ? file->size : ANY(0, __heapwright_longest());
}

static long long tell(struct file *file) {
    __size_of(file);
    return file->is_exact && file->is_sized ? file->position : any_position();
}

static long long seek(struct file *file, long long offset, int whence) {
    if (whence < SEEK_SET || whence > SEEK_END || (whence == SEEK_SET && offset < 0)) REFUSE(EINVAL, -1);
    if (file->is_touched) file->is_exact = 0;
    long long size = __size_of(file);
    if (!file->is_exact) return whence == SEEK_SET ? offset : any_position();
    long long base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : size;
    if (offset < -base || offset > FARTHEST - base) REFUSE(EINVAL, -1);
    return file->position = __heapwright_between("file_position", base + offset, base + offset);
}

long model_lseek(int number, long offset, int whence) {
    note_offset(offset, whence);
    if (__heapwright_abstract()) return FAILS(ESPIPE) ? -1 : whence == SEEK_SET ? offset : any_position();
    struct descriptor *found = __find_descriptor(number);
    if (!found || FAILS(ESPIPE)) return -1;
    if (whence == SEEK_CUR && !offset && !found->file->is_buffered) return tell(found->file);
    return seek(found->file, offset, whence);
}

static int move(FILE *stream, long long offset, int whence) {
    struct file *file = __file_of(stream);
    if (stream->pushed) file->is_exact = 0;
    if (seek(file, offset, whence) < 0) return -1;
    return stream->has_ended = 0;
}

int model_fseek(FILE *stream, long offset, int whence) {
    __check_stream(stream);
    if (FAILS(ESPIPE)) return -1;
    note_offset(offset, whence);
    return __heapwright_abstract() ? 0 : move(stream, offset, whence);
}

void model_rewind(FILE *stream) {
    __check_stream(stream), MAY_FAIL();
    if (!__heapwright_abstract()) move(stream, 0, SEEK_SET), stream->has_failed = 0;
}

long model_ftell(FILE *stream) {
    __check_stream(stream);
    if (FAILS(ESPIPE)) return -1;
    return __heapwright_abstract() ? any_position() : tell(__file_of(stream)) - stream->pushed;
}

/* glibc's `fpos_t`, of which only the position is used. */
struct place {
    long position;
    int state[2];
};

int model_fgetpos(FILE *stream, struct place *place) {
    long position = model_ftell(stream);
    if (position < 0) return -1;
    return __heapwright_writable(place, sizeof *place), place->position = position, 0;
}

int model_fsetpos(FILE *stream, const struct place *place) { return model_fseek(stream, place->position, SEEK_SET); }
