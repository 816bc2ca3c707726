/* The `scanf` family. Text is read byte by byte, as glibc does. But from a stream, a decimal number is one
   input and a word has one length, and the stream only remembers what kind of byte must come next. */
#include "formats.h"

enum outcome { MATCHED, MISMATCH, NO_INPUT };

_Bool __heapwright_input_file_mismatch(void);

/* Either a stream or a string. `count` is of the bytes taken, or -1 if that is not known. */
struct source {
    FILE *stream;
    const unsigned char *text;
    long count;
};

struct directive {
    const char *format;
    Slots slots;
    int index, letter;
    size_t width, size;
    void *target;
};

static int is_space(int byte) { return byte <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r')); }

static int next(struct source *source) {
    int byte = source->stream ? __next_byte(source->stream) : *source->text ? *source->text++ : EOF;
    if (byte != EOF && source->count >= 0) source->count++;
    return byte;
}

static void put_back(struct source *source, int byte) {
    if (byte == EOF) return;
    if (source->count > 0) source->count--;
    if (source->stream) source->stream->back[source->stream->pushed++] = byte;
    else source->text--;
}

/* The file, if its next bytes may be chosen all at once. */
static struct file *open_file(struct source *source) {
    FILE *stream = source->stream;
    if (!stream || stream->pushed || stream->has_ended || stream->has_failed) return NULL;
    struct file *file = stream->descriptor->file;
    return file->is_sized || file->end ? NULL : file;
}

static void separate(struct file *file) { __heapwright_between("file_separator", 0, 0); }

static void skip_spaces(struct source *source) {
    struct file *file;
    while (!(file = open_file(source))) {
        int byte = next(source);
        if (byte == EOF || !is_space(byte)) return put_back(source, byte);
    }
    if (source->stream->next_is && source->stream->next_is != NO_SPACE) separate(file);
    file->is_touched = file->is_buffered = 1;
    source->stream->next_is = NO_SPACE, source->count = -1;
}

static void store(struct directive *directive, long long number, int is_signed) {
    void *to = directive->target;
    if (directive->size == 1) *(signed char *)to = number;
    if (directive->size == 2) *(short *)to = number;
    if (directive->size == 4 && is_signed) *(int *)to = number;
    if (directive->size == 4 && !is_signed) *(unsigned *)to = number;
    if (directive->size == 8) *(long long *)to = number;
}

static void store_real(struct directive *directive, long long number) {
    if (directive->size == sizeof(float)) *(float *)directive->target = number;
    else if (directive->size == sizeof(double)) *(double *)directive->target = number;
    else if (directive->size) *(long double *)directive->target = number;
}

/* A lone sign stands for all text that is no number. The search does not model the floating-point value of
   an integer that it does not know, so that stands for every value. */
static enum outcome choose_number(struct file *file, FILE *stream, struct directive *directive) {
    stream->next_is = directive->letter == 'f' ? AFTER_REAL : NO_DIGIT;
    if (__heapwright_input_file_mismatch()) return MISMATCH;
    int is_signed = directive->letter != 'u' || directive->size != 4;
    long long most = directive->size == 8 ? __LONG_LONG_MAX__ : is_signed ? MOST_INT : 2ll * MOST_INT + 1;
    long long number = __heapwright_between("file_number", is_signed ? -most - 1 : 0, most);
    MAY_FAIL(); /* It also stands for a number that does not fit. */
    if (directive->letter == 'f') store_real(directive, number);
    else store(directive, number, is_signed);
    return MATCHED;
}

static int digit_of(int byte) {
    if (byte <= '9') return byte >= '0' ? byte - '0' : 16;
    if (byte >= 'a') return byte <= 'f' ? byte - 'a' + 10 : 16;
    return byte >= 'A' && byte <= 'F' ? byte - 'A' + 10 : 16;
}

/* The next byte of a field of which `*left` bytes remain. */
static int next_in(struct source *source, size_t *left) { return *left ? --*left, next(source) : EOF; }

static enum outcome read_integer(struct source *source, struct directive *directive) {
    int letter = directive->letter, base = letter == 'o' ? 8 : letter == 'x' ? 16 : 10, has_digit = 0;
    size_t left = directive->width;
    int byte = next_in(source, &left), is_negative = byte == '-', is_huge = 0;
    if (byte == EOF) return NO_INPUT;
    if (is_negative || byte == '+') byte = next_in(source, &left);
    if ((letter == 'i' || letter == 'x') && byte == '0') {
        has_digit = 1, byte = next_in(source, &left);
        if (byte == 'x' || byte == 'X') base = 16, byte = next_in(source, &left);
        else if (letter == 'i') base = 8;
    }
    unsigned long long number = 0;
    for (int digit; (digit = digit_of(byte)) < base; byte = next_in(source, &left), has_digit = 1)
        if (number > (unsigned long long)(__LONG_LONG_MAX__ - 15) / base) is_huge = 1;
        else number = number * base + digit;
    put_back(source, byte);
    if (!has_digit) return MISMATCH;
    /* A number that does not fit is undefined, and glibc's treatment of the largest ones is not modelled. */
    if (is_huge || (directive->size < 8 && number > __LONG_MAX__ * 2ull + 1))
        return __may_set_errno(ERANGE), store(directive, __heapwright_any(), 1), MATCHED;
    store(directive, is_negative ? -(long long)number : (long long)number, letter == 'd' || letter == 'i');
    return MATCHED;
}

/* Where `strtod` stops at a letter or a sign, `scanf` may have gone further. */
static enum outcome read_real(struct source *source, struct directive *directive) {
    const char *text = (const char *)source->text;
    char *end;
    if (source->stream || directive->width != UNLIMITED)
        __heapwright_unmodelled("this floating-point conversion of `scanf` is not modelled");
    if (!*text) return NO_INPUT;
    double value = strtod(text, &end);
    int last = *end | ' ';
    if (end == text ? last == 'i' || last == 'n' || *end == '+' || *end == '-' || *end == '.'
                    : last == 'e' || last == 'x' || last == 'p' || last == 'i' || *end == '(' || end[-1] == ')')
        __heapwright_unmodelled("an incomplete floating-point number in the input of `sscanf` is not modelled");
    if (end == text) return MISMATCH;
    if (directive->size == sizeof(float)) *(float *)directive->target = strtof(text, NULL);
    else if (directive->size == sizeof(double)) *(double *)directive->target = value;
    else if (directive->size) *(long double *)directive->target = strtold(text, NULL);
    source->count += end - text, source->text = (const unsigned char *)end;
    return MATCHED;
}

static enum outcome choose_word(struct file *file, FILE *stream, struct directive *directive) {
    size_t length = __choose_length(file, 1, directive->width, ' ');
    signed char *to = directive->target;
    if (to) __heapwright_writable(to, length + 1);
    length = __heapwright_pin(length);
    for (size_t index = 0; index < length; index++) {
        int byte = FILE_BYTE(-128, 127);
        __VERIFIER_assume(byte != ' ');
        for (int space = '\t'; space <= '\r'; space++) __VERIFIER_assume(byte != space);
        if (to) to[index] = byte;
    }
    if (to) to[length] = 0;
    stream->next_is = length < directive->width ? A_SPACE : ANY_BYTE;
    return MATCHED;
}

static int accepts(struct directive *directive, int byte) {
    if (directive->letter != '[') return directive->letter == 'c' || !is_space(byte);
    return __heapwright_format_accepts(directive->format, directive->slots, directive->index, byte);
}

static enum outcome read_bytes(struct source *source, struct directive *directive) {
    unsigned char *to = directive->target;
    size_t left = directive->letter == 'c' && directive->width == UNLIMITED ? 1 : directive->width, length = 0;
    int byte;
    for (; (byte = next_in(source, &left)) != EOF && accepts(directive, byte); length++)
        if (directive->size) to[length] = byte;
    put_back(source, byte);
    if (!length) return byte == EOF ? NO_INPUT : MISMATCH;
    if (directive->size && directive->letter != 'c') to[length] = 0;
    return MATCHED;
}

static enum outcome follow(struct source *source, struct directive *directive) {
    int letter = directive->letter;
    if (letter == '=') {
        int byte = next(source);
        if (byte == (int)directive->width) return MATCHED;
        return put_back(source, byte), byte == EOF ? NO_INPUT : MISMATCH;
    }
    if (letter == 'n') return store(directive, source->count < 0 ? ANY(0, MOST_INT) : source->count, 1), MATCHED;
    if (letter == 'p') __heapwright_unmodelled("reading an address with `%p` is not modelled");
    if (letter == 'c' || letter == '[') return read_bytes(source, directive);
    skip_spaces(source);
    if (letter == ' ') return MATCHED;
    struct file *file = open_file(source);
    int is_plain_number = directive->width == UNLIMITED && (letter == 'd' || letter == 'u' || letter == 'f');
    if (file && (is_plain_number || (letter == 's' && directive->target))) {
        if (!__has_more(source->stream)) return NO_INPUT;
        return (letter == 's' ? choose_word : choose_number)(file, source->stream, directive);
    }
    return (letter == 's' ? read_bytes : letter == 'f' ? read_real : read_integer)(source, directive);
}

static int scan_vaguely(const char *format, Slots slots, size_t longest) {
    int count = (int)__heapwright_pin(ANY(0, __heapwright_format_assignments(format, slots) + 1)) - 1;
    __heapwright_format_forget(format, slots, count < 0 ? 0 : count, longest);
    return MAY_FAIL(), count;
}

static int scan(struct source *source, const char *format, Slots slots) {
    struct directive directive = {format, slots};
    int count = 0;
    __heapwright_format_assignments(format, slots);
    for (int index = 0; (directive.letter = __heapwright_format_letter(format, slots, index)); index++) {
        directive.index = index;
        directive.width = __heapwright_format_width(format, slots, index) ?: UNLIMITED;
        directive.size = __heapwright_format_size(format, slots, index);
        directive.target = directive.size ? __heapwright_format_target(format, slots, index) : NULL;
        enum outcome outcome = follow(source, &directive);
        if (outcome != MATCHED) return outcome == NO_INPUT && !count ? EOF : count;
        count += directive.size && directive.letter != 'n';
    }
    return count;
}

static int scan_stream(FILE *stream, const char *format, Slots slots) {
    if (__is_vague(stream)) return scan_vaguely(format, slots, __heapwright_longest());
    return scan(&(struct source){stream}, format, slots);
}

static int scan_string(const char *text, const char *format, Slots slots) {
    STRING(text);
    __heapwright_format_apart(format, slots, text);
    if (__heapwright_vague(text)) return scan_vaguely(format, slots, strlen(text));
    return scan(&(struct source){NULL, (const unsigned char *)text}, format, slots);
}

BOTH_FORMS(int, scanf, vscanf, (const char *format), scan_stream(stdin, format, slots))
BOTH_FORMS(int, fscanf, vfscanf, (FILE *stream, const char *format), scan_stream(stream, format, slots))
BOTH_FORMS(int, sscanf, vsscanf, (const char *text, const char *format), scan_string(text, format, slots))
