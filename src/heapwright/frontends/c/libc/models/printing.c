/* The `printf` family, and the functions that report errors with a format. */
#include "formats.h"

ptrdiff_t write(int number, const void *from, size_t size);

static int counted(long long length) {
    if (length > MOST_INT) REFUSE(EOVERFLOW, -1);
    return length;
}

static int print(FILE *stream, const char *format, Slots slots) {
    long long length = __heapwright_format_measure(format, slots);
    return __write_fails(stream) ? -1 : counted(length);
}

static void print_unheeded(FILE *stream, const char *format, Slots slots) {
    __heapwright_format_check(format, slots);
    __write_unheeded(stream);
}

static int print_wide(FILE *stream, const wchar_t *format, Slots slots) {
    __heapwright_format_check_wide(format, slots);
    __write_unheeded(stream);
    return ANY(-1, MOST_INT);
}

static int print_to_descriptor(int number, const char *format, Slots slots) {
    long long length = __heapwright_format_measure(format, slots);
    return write(number, "", 0) < 0 ? -1 : counted(length);
}

/* Only the bytes that it stores must fit, as the standard has it. */
static int print_into(char *to, size_t size, const char *format, Slots slots) {
    long long length = __heapwright_format_measure(format, slots);
    if (size) __heapwright_format_write(format, slots, to, (unsigned long long)length < size ? length : size - 1);
    return counted(length);
}

/* `room` is what the compiler knows of the array. glibc ends the program if `size` claims more. */
static int print_checked(char *to, size_t size, size_t room, const char *format, Slots slots) {
    if (size > room) MISUSE("is given a size that is larger than its array");
    return print_into(to, size, format, slots);
}

/* If it fails, the pointer is left undefined. */
static int print_allocating(char **result, const char *format, Slots slots) {
    long long length = __heapwright_format_measure(format, slots);
    __heapwright_writable(result, sizeof *result);
    char *text = counted(length) < 0 ? NULL : malloc(length + 1);
    if (!text) {
        char *undefined[1];
        return memcpy(result, undefined, sizeof undefined), -1;
    }
    __heapwright_format_write(format, slots, text, length);
    return *result = text, length;
}

static void complain(const char *format, Slots slots) {
    if (format) __heapwright_format_check(format, slots);
    __write_unheeded(stderr);
}

BOTH_FORMS(int, printf, vprintf, (const char *format), print(stdout, format, slots))
BOTH_FORMS(int, fprintf, vfprintf, (FILE *stream, const char *format), print(stream, format, slots))
BOTH_FORMS(void, __printf_unheeded, __vprintf_unheeded, (const char *format), print_unheeded(stdout, format, slots))
BOTH_FORMS(void, __fprintf_unheeded, __vfprintf_unheeded, (FILE *stream, const char *format),
           print_unheeded(stream, format, slots))
BOTH_FORMS(int, dprintf, vdprintf, (int number, const char *format), print_to_descriptor(number, format, slots))
BOTH_FORMS(int, sprintf, vsprintf, (char *to, const char *format), print_into(to, UNLIMITED, format, slots))
BOTH_FORMS(int, snprintf, vsnprintf, (char *to, size_t size, const char *format), print_into(to, size, format, slots))
BOTH_FORMS(int, asprintf, vasprintf, (char **result, const char *format), print_allocating(result, format, slots))
BOTH_FORMS(int, wprintf, vwprintf, (const wchar_t *format), print_wide(stdout, format, slots))
BOTH_FORMS(int, fwprintf, vfwprintf, (FILE *stream, const wchar_t *format), print_wide(stream, format, slots))

BOTH_FORMS(int, __printf_chk, __vprintf_chk, (int flag, const char *format), print(stdout, format, slots))
BOTH_FORMS(int, __fprintf_chk, __vfprintf_chk, (FILE *stream, int flag, const char *format),
           print(stream, format, slots))
BOTH_FORMS(int, __dprintf_chk, __vdprintf_chk, (int number, int flag, const char *format),
           print_to_descriptor(number, format, slots))
BOTH_FORMS(int, __sprintf_chk, __vsprintf_chk, (char *to, int flag, size_t room, const char *format),
           print_into(to, UNLIMITED, format, slots))
BOTH_FORMS(int, __snprintf_chk, __vsnprintf_chk, (char *to, size_t size, int flag, size_t room, const char *format),
           print_checked(to, size, room, format, slots))
BOTH_FORMS(int, __asprintf_chk, __vasprintf_chk, (char **result, int flag, const char *format),
           print_allocating(result, format, slots))

BOTH_FORMS(void, warn, vwarn, (const char *format), complain(format, slots))
BOTH_FORMS(void, err, verr, (int status, const char *format), (complain(format, slots), exit(status)))
BOTH_FORMS(void, syslog, vsyslog, (int priority, const char *format), __heapwright_format_check(format, slots))

void model_error(int status, int code, const char *format, ...) {
    va_list list;
    va_start(list, format);
    __heapwright_format_check(format, NEXT_SLOT(list));
    __write_unheeded(stderr);
    if (status) exit(status);
}

void model_openlog(const char *name, int options, int facility) {
    if (name) STRING(name);
}

void model_closelog(void) {}
