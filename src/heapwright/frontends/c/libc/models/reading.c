/* Input from streams. A line or a block is chosen as one length, and then one input for each byte. */
#include "streams.h"

#define FIRST_LINE_SIZE 120 /* as in glibc */
#define SMALL_BLOCK 32
#define LARGEST_BLOCK 65536

_Bool __heapwright_input_file_more(void), __heapwright_input_file_error(void);
_Bool __heapwright_input_file_unended(void), __heapwright_input_file_letters(void);
int __has_failed(FILE *stream);

int model___is_vague(FILE *stream) {
    __check_stream(stream);
    if (__heapwright_abstract()) return 1;
    struct file *file = __file_of(stream);
    if (!stream->reads || !file->reads) return stream->has_failed = 1, __set_errno(EBADF), 0;
    /* After an error, `clearerr` or `ungetc` the file is asked again, and may have more. */
    if (file->end && !stream->has_ended && UNUSUAL("end of file", 0, 1)) file->is_exact = 0;
    return !file->is_exact;
}

static int choose_end(struct file *file) {
    if (!file->end) file->end = !file->is_sized && __heapwright_input_file_error() ? -1 : 1;
    return file->end;
}

/* The file has no more bytes. */
void model___stop(FILE *stream) {
    stream->next_is = ANY_BYTE;
    if (choose_end(stream->descriptor->file) > 0) stream->has_ended = 1;
    else stream->has_failed = 1, SET_ANY_ERRNO(EIO);
}

static int goes_on(struct file *file) {
    file->is_touched = file->is_buffered = 1;
    if (file->end) return 0;
    return file->is_sized ? file->position < file->size : __heapwright_input_file_more();
}

/* If so, the caller must take a byte from the file. */
int model___has_more(FILE *stream) {
    struct file *file = stream->descriptor->file;
    if (stream->has_ended || !stream->reads || !file || !file->reads) return 0;
    if (goes_on(file)) return 1;
    return __stop(stream), 0;
}

size_t model___choose_length(struct file *file, size_t least, size_t most, int delimiter) {
    if (most > __heapwright_longest()) most = __heapwright_longest();
    if (file->is_sized && (long long)most > file->size - file->position) most = file->size - file->position;
    __VERIFIER_assume(least <= most);
    size_t length = __heapwright_between("file_length", least, most);
    if (file->is_sized) file->position += length;
    return length;
}

static int is_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

static int choose_byte(struct file *file, int next_is) {
    int byte = FILE_BYTE(0, 255);
    if (file->is_sized) file->position++;
    if (next_is == NO_DIGIT) __VERIFIER_assume(byte > '9' || byte < '0');
    if (next_is == NO_SPACE || next_is == A_SPACE) __VERIFIER_assume(is_space(byte) == (next_is == A_SPACE));
    if (next_is == AFTER_REAL && byte > ',')
        __heapwright_unmodelled("a byte that follows a floating-point number directly is not modelled");
    return byte;
}

int model___next_byte(FILE *stream) {
    if (stream->pushed) {
        int byte = stream->back[--stream->pushed];
        return stream->back[stream->pushed] = stream->is_pushed_back = 0, byte;
    }
    if (!__has_more(stream)) return EOF;
    int next_is = stream->next_is;
    stream->next_is = ANY_BYTE;
    return choose_byte(stream->descriptor->file, next_is);
}

/* `scanf` has looked at the next byte, or has met the end. Only now is it chosen which. */
void model___peek(FILE *stream) {
    if (stream->pushed || !stream->next_is) return;
    int byte = __next_byte(stream);
    if (byte != EOF) stream->back[stream->pushed++] = byte;
}

/* Tells whether the delimiter came last. */
static int choose_line(struct file *file, signed char *to, size_t length, signed char delimiter) {
    int is_ended = !__heapwright_input_file_unended();
    for (size_t index = 0; index + is_ended < length; index++) {
        int byte = FILE_BYTE(-128, 127);
        __VERIFIER_assume(byte != delimiter);
        to[index] = byte;
    }
    if (is_ended) FILE_BYTE(delimiter, delimiter), to[length - 1] = delimiter;
    return is_ended;
}

/* The search would come late to a long length, so one more case is a large block that is full of letters. */
size_t model___choose_block(struct file *file, unsigned char *to, size_t length, size_t most) {
    __heapwright_writable(to, length);
    if (most > SMALL_BLOCK && most <= LARGEST_BLOCK && __heapwright_input_file_letters()) {
        __VERIFIER_assume(length == most);
        return memset(to, 'a', most), most;
    }
    length = __heapwright_pin(length);
    for (size_t index = 0; index < length; index++) to[index] = FILE_BYTE(0, 255);
    return length;
}

/* Reads up to `most` bytes, or up to the delimiter unless that is EOF. A line needs room for its zero too. */
static size_t take(FILE *stream, char *to, size_t most, int delimiter) {
    size_t count = 0;
    while (count < most && (stream->pushed || stream->next_is)) {
        int byte = __next_byte(stream);
        if (byte == EOF) return count;
        to[count++] = byte;
        if (byte == delimiter) return count;
    }
    if (count == most || !__has_more(stream)) return count;
    struct file *file = stream->descriptor->file;
    size_t length = __choose_length(file, 1, most - count, delimiter);
    if (file->is_sized && delimiter == EOF) __VERIFIER_assume(length == most - count || file->position == file->size);
    if (delimiter == EOF) {
        length = __choose_block(file, (unsigned char *)to + count, length, most - count);
    } else {
        __heapwright_writable(to + count, length + 1);
        length = __heapwright_pin(length);
        if (choose_line(file, (signed char *)to + count, length, delimiter)) return count + length;
    }
    if (count + length < most) {
        if (file->is_sized) __VERIFIER_assume(file->position == file->size);
        __stop(stream);
    }
    return count + length;
}

/* A line may hold zeros, so its string may be shorter. */
static void line_vaguely(char *to, size_t length) {
    __heapwright_havoc(to, length + 1);
    to[length] = 0;
}

static int has_pushed(FILE *stream) {
    __check_stream(stream);
    return !__heapwright_abstract() && stream->pushed && __file_of(stream)->is_exact;
}

int model_fgetc(FILE *stream) {
    if (has_pushed(stream) || !__is_vague(stream)) return __next_byte(stream);
    int byte = __heapwright_any();
    __VERIFIER_assume(byte >= EOF), __VERIFIER_assume(byte <= 255);
    return MAY_FAIL(), byte;
}

int model_getchar(void) { return model_fgetc(stdin); }

/* C promises room for one byte only. */
int model_ungetc(int byte, FILE *stream) {
    if (__is_vague(stream)) return byte == EOF || ANY(0, 1) ? EOF : (unsigned char)byte;
    if (byte == EOF || !stream->reads || (stream->is_pushed_back && UNUSUAL("ungetc", 0, 1))) return EOF;
    __peek(stream);
    if (stream->pushed == MOST_PUSHED) __heapwright_unmodelled("so many bytes that are pushed back are not modelled");
    if (stream->has_failed) __file_of(stream)->is_exact = 0;
    stream->has_ended = 0, stream->is_pushed_back = 1;
    return stream->back[stream->pushed++] = (unsigned char)byte;
}

/* An earlier failure, such as that of a write, does not count. */
static int meets_error(FILE *stream) { return stream->has_failed && __file_of(stream)->end < 0; }

/* After an error the array may hold part of a line, with no zero behind it. */
char *model_fgets(char *to, int size, FILE *stream) {
    int is_vague = __is_vague(stream);
    if (size <= 1) return size == 1 ? *to = 0, to : NULL;
    if (!is_vague) {
        size_t length = take(stream, to, size - 1, '\n');
        if (!length || meets_error(stream)) return NULL;
        return to[length] = 0, to;
    }
    if (ANY(0, 1)) return line_vaguely(to, ANY(1, size - 1)), to;
    __heapwright_havoc(to, size - 2);
    return MAY_FAIL(), NULL;
}

char *model_gets(char *to) {
    if (__is_vague(stdin)) return line_vaguely(to, __heapwright_longest()), MAY_FAIL(), ANY(0, 1) ? to : NULL;
    size_t length = take(stdin, to, __heapwright_longest(), '\n');
    if (!length || meets_error(stdin)) return NULL;
    return to[length - (to[length - 1] == '\n')] = 0, to;
}

size_t model_fread(void *to, size_t size, size_t count, FILE *stream) {
    int is_vague = __is_vague(stream);
    if (!size || !count) return 0;
    size_t wanted = size * count;
    if (!is_vague) return take(stream, to, wanted, EOF) / size;
    __heapwright_havoc(to, wanted < __heapwright_longest() ? wanted : __heapwright_longest());
    return MAY_FAIL(), ANY(0, count < __heapwright_longest() ? count : __heapwright_longest());
}

static int grow(char **line, size_t *size, size_t wanted) {
    char *larger = realloc(*line, wanted);
    if (larger) *line = larger, *size = wanted;
    return larger != NULL;
}

static ptrdiff_t getdelim_vaguely(char **line, size_t *size) {
    size_t longest = __heapwright_longest();
    if ((!*line || !*size || ANY(0, 1)) && !grow(line, size, ANY(2, 2 * (longest / 2 + 1) - 1))) return -1;
    if (*size < 2 || ANY(0, 1)) return __heapwright_havoc(*line, *size), MAY_FAIL(), -1;
    size_t length = ANY(1, *size - 1 < longest ? *size - 1 : longest);
    return line_vaguely(*line, length), length;
}

/* It allocates before it reads, so the caller has a block to free even at the end of the file. */
ptrdiff_t model_getdelim(char **line, size_t *size, int delimiter, FILE *stream) {
    int is_vague = __is_vague(stream);
    if (!line || !size) REFUSE(EINVAL, -1);
    if (!*size && *line && !UNUSUAL("getline", 0, 1)) *line = NULL; /* glibc forgets such a block. */
    if (is_vague) return getdelim_vaguely(line, size);
    if (stream->has_failed) return -1;
    if ((!*line || !*size) && !grow(line, size, FIRST_LINE_SIZE)) return -1;
    size_t length = 0;
    for (;;) {
        size_t room = *size - 1 - length, taken = take(stream, *line + length, room, (unsigned char)delimiter);
        length += taken;
        if (taken < room || (taken && (*line)[length - 1] == (char)delimiter)) break;
        int byte = __next_byte(stream);
        if (byte == EOF) break;
        if (!grow(line, size, 2 * *size)) return __file_of(stream)->is_exact = 0, -1;
        (*line)[length++] = byte;
        if (byte == (unsigned char)delimiter) break;
    }
    if (!length) return -1;
    return (*line)[length] = 0, length;
}

ptrdiff_t model_getline(char **line, size_t *size, FILE *stream) { return model_getdelim(line, size, '\n', stream); }

/* Whether the flags of the stream are known. */
static int has_flags(FILE *stream) {
    __check_stream(stream);
    if (__heapwright_abstract()) return 0;
    struct file *file = __file_of(stream);
    if (stream->reads && file->reads && !file->is_exact) return 0;
    return __peek(stream), 1;
}

int model_feof(FILE *stream) { return has_flags(stream) ? stream->has_ended : ANY(0, 1); }

/* Output whose result was not used may have failed. */
int model___has_failed(FILE *stream) {
    if (!has_flags(stream)) return ANY(0, 1);
    if (stream->has_written && OUTCOME(stream->has_failed, 1)) stream->has_failed = 1;
    return stream->has_failed;
}

int model_ferror(FILE *stream) { return __has_failed(stream); }

void model_clearerr(FILE *stream) {
    if (has_flags(stream)) stream->has_ended = stream->has_failed = 0;
}
