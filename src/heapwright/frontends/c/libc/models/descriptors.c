/* Descriptors. A bad one is no fault: the call fails with EBADF. */
#include "streams.h"

#define MOST_DESCRIPTOR (1 << 20)
#define REMEMBERED 4
enum { O_ACCMODE = 3, O_RDONLY = 0, O_WRONLY = 1, O_CREAT = 0100, O_TRUNC = 01000, O_APPEND = 02000 };

_Bool __heapwright_input_file_more(void);

static struct descriptor *first;
static struct file no_file;

/* Paths that were opened, by what can be known of them without a case for each length. */
static struct {
    size_t length;
    char initial;
} opened[REMEMBERED];

static int may_be_opened_before(const char *path) {
    size_t length = strlen(path);
    int index = 0;
    for (; index < REMEMBERED && opened[index].length; index++)
        if (opened[index].length == length && opened[index].initial == *path) return 1;
    if (index < REMEMBERED) opened[index].length = length, opened[index].initial = *path;
    return 0;
}

/* Without a path, as for a pipe, its content is not modelled. */
struct file *model___new_file(const char *path, int reads, int writes) {
    struct file *file = __heapwright_object(sizeof *file);
    file->reads = reads, file->writes = writes;
    file->is_exact = path && !may_be_opened_before(path) && reads;
    return file;
}

static struct descriptor *append(struct descriptor **end, int number, struct file *file) {
    struct descriptor *added = *end = __heapwright_object(sizeof *added);
    added->number = number, added->file = file;
    return added;
}

/* A terminal is open for both reading and writing. */
static struct descriptor *descriptors(void) {
    struct descriptor **end = &first;
    if (first) return first;
    for (int number = 0; number < 3; number++) {
        FILE *stream = __standard + number;
        stream->descriptor = append(end, number, __new_file(NULL, 1, 1));
        stream->reads = number == 0, stream->writes = number != 0;
        end = &stream->descriptor->next;
    }
    first->file->is_exact = 1;
    return first;
}

/* It takes the lowest free number. */
struct descriptor *model___new_descriptor(struct file *file) {
    struct descriptor *last = descriptors();
    while (last->file && last->next) last = last->next;
    int inherited = __heapwright_between("file_descriptor", 0, last->file ? MOST_DESCRIPTOR - last->number - 1 : 0);
    if (last->file) return append(&last->next, last->number + 1 + inherited, file);
    return last->file = file, last;
}

/* NULL if it is not open. */
struct descriptor *model___find_descriptor(int number) {
    for (struct descriptor *each = descriptors(); each; each = each->next)
        if (each->number == number) return each->file ? each : (__set_errno(EBADF), NULL);
    if (number >= 0 && UNUSUAL("descriptor", 0, 1))
        __heapwright_unmodelled("a descriptor that the program has not opened is not modelled");
    REFUSE(EBADF, NULL);
}

struct file *model___file_of(FILE *stream) {
    descriptors();
    return stream->descriptor->file ? stream->descriptor->file : &no_file;
}

/* The second face of a call that gives -1 or a number up to `most`. */
static long long vaguely(long long most) {
    if (FAILS(EIO)) return -1;
    return ANY(0, most);
}

int model_open(const char *path, int flags, ...) {
    STRING(path);
    if (__heapwright_abstract()) return vaguely(MOST_DESCRIPTOR);
    if (!*path) REFUSE(ENOENT, -1);
    if (FAILS(ENOENT)) return -1;
    int access = flags & O_ACCMODE;
    struct file *file = __new_file(path, access != O_WRONLY, access != O_RDONLY);
    if (flags & (O_CREAT | O_TRUNC | O_APPEND)) file->is_exact = 0;
    return __new_descriptor(file)->number;
}

int model_creat(const char *path, unsigned mode) { return model_open(path, O_WRONLY | O_CREAT | O_TRUNC); }

int model_mkstemp(char *pattern) {
    size_t length = strlen(pattern);
    if (length < 6) REFUSE(EINVAL, -1);
    if (__heapwright_abstract()) return __heapwright_string(pattern, length), vaguely(MOST_DESCRIPTOR);
    for (size_t index = length - 6; index < length; index++)
        if (pattern[index] != 'X') REFUSE(EINVAL, -1);
    __heapwright_string(pattern + length - 6, 6);
    return FAILS(EACCES) ? -1 : __new_descriptor(__new_file(NULL, 1, 1))->number;
}

int model_pipe(int ends[2]) {
    __heapwright_writable(ends, 2 * sizeof *ends);
    if (FAILS(EMFILE)) return -1;
    for (int index = 0; index < 2; index++)
        ends[index] = __heapwright_abstract() ? ANY(0, MOST_DESCRIPTOR)
                                              : __new_descriptor(__new_file(NULL, !index, index))->number;
    return 0;
}

/* Even if it fails, the descriptor is closed. */
int model_close(int number) {
    if (__heapwright_abstract()) return vaguely(0);
    struct descriptor *found = __find_descriptor(number);
    if (!found) return -1;
    found->file = NULL;
    return FAILS(EIO) ? -1 : 0;
}

int model_dup(int number) {
    if (__heapwright_abstract()) return vaguely(MOST_DESCRIPTOR);
    struct descriptor *found = __find_descriptor(number);
    return !found || FAILS(EMFILE) ? -1 : __new_descriptor(found->file)->number;
}

int model_dup2(int number, int wanted) {
    if (__heapwright_abstract()) return FAILS(EBADF) ? -1 : wanted;
    struct descriptor *found = __find_descriptor(number), *other = first;
    if (!found || wanted < 0) REFUSE(EBADF, -1);
    if (FAILS(EBUSY)) return -1;
    while (other && other->number != wanted) other = other->next;
    if (!other) __heapwright_unmodelled("`dup2` to a descriptor that the program has not opened is not modelled");
    if (other->file && other->file->is_buffered) found->file->is_exact = 0;
    other->file = found->file;
    return wanted;
}

int model_fsync(int number) { return !__heapwright_abstract() && !__find_descriptor(number) ? -1 : -FAILS(EIO); }

/* Of the calls that change a file in a way that is not modelled. */
int model_ftruncate(int number, long size) {
    struct descriptor *found = __heapwright_abstract() ? NULL : __find_descriptor(number);
    if (found) found->file->is_exact = 0;
    return (!found && !__heapwright_abstract()) || (OUTCOME(0, 1) && (SET_ANY_ERRNO(EINVAL), 1)) ? -1 : 0;
}

static size_t receive(struct file *file, unsigned char *to, size_t most) {
    file->is_touched = 1;
    if (file->is_sized ? file->position >= file->size : file->end || !__heapwright_input_file_more())
        return file->end = 1, 0;
    return __choose_block(file, to, __choose_length(file, 1, most, EOF), most);
}

/* It may give fewer bytes than there are. */
ptrdiff_t model_read(int number, void *to, size_t size) {
    size_t most = size < __heapwright_longest() ? size : __heapwright_longest();
    if (!__heapwright_abstract()) {
        struct descriptor *found = __find_descriptor(number);
        if (!found || !found->file->reads) REFUSE(EBADF, -1);
        struct file *file = found->file;
        if (file->is_buffered || (file->end && UNUSUAL("read", 0, 1))) file->is_exact = 0;
        if (file->is_exact) return FAILS(EIO) ? -1 : most ? (ptrdiff_t)receive(file, to, most) : 0;
    }
    ptrdiff_t length = vaguely(most);
    if (length > 0) __heapwright_havoc(to, length);
    return length;
}

/* What it reads may have been read before, so it is not modelled. */
ptrdiff_t model_pread(int number, void *to, size_t size, long offset) {
    struct descriptor *found = __heapwright_abstract() ? NULL : __find_descriptor(number);
    if (found) found->file->is_exact = 0;
    return model_read(number, to, size);
}

ptrdiff_t model_write(int number, const void *from, size_t size) {
    __heapwright_readable(from, size);
    if (!__heapwright_abstract()) {
        struct descriptor *found = __find_descriptor(number);
        if (!found || !found->file->writes) REFUSE(EBADF, -1);
        found->file->is_exact = 0;
    }
    if (FAILS(ENOSPC)) return -1;
    return size ? size - __heapwright_between("failure", 0, size - 1) : 0;
}
