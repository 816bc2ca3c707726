/* The primitives that read a format, with the grammar of `forms/formats.py`. `semantics/printing.py` and
   `scanning.py` run them. Each is a fault if the format is malformed, or does not fit the arguments that it takes. */
#pragma once
#include "../arguments.h"
#include "streams.h"

typedef const struct slot *Slots;

/* Where a `va_list` points once a function of the library has taken its arguments. */
static const struct slot used_up = {SLOT_USED_UP};

/* printf. All check the strings that they print, and the first three do what `%n` asks. */
void __heapwright_format_check(const char *format, Slots slots);
void __heapwright_format_check_wide(const wchar_t *format, Slots slots);
/* The length of the output. */
long long __heapwright_format_measure(const char *format, Slots slots);
/* Stores its first `kept` bytes, and a zero. */
void __heapwright_format_write(const char *format, Slots slots, char *to, size_t kept);

/* scanf. How many assignments the format asks for. */
int __heapwright_format_assignments(const char *format, Slots slots);
/* A fault if the call may store into the string that it reads. */
void __heapwright_format_apart(const char *format, Slots slots, const char *text);
/* The first `count` of them store values that are not modelled, from an input of `longest` bytes. */
void __heapwright_format_forget(const char *format, Slots slots, int count, size_t longest);
/* Of one directive: its letter, which is 0 behind the last, ' ' for white space, '=' for a byte that must
   match, and 'f' for any floating-point number; its width, or that byte; the size of what it stores, or 0;
   where it stores that; and whether its set has a byte. */
int __heapwright_format_letter(const char *format, Slots slots, int index);
size_t __heapwright_format_width(const char *format, Slots slots, int index);
size_t __heapwright_format_size(const char *format, Slots slots, int index);
void *__heapwright_format_target(const char *format, Slots slots, int index);
int __heapwright_format_accepts(const char *format, Slots slots, int index, int byte);

/* Defines `name`, whose last named parameter is `format`, and its form that takes a `va_list`. `call` may
   mention `slots`. */
#define SPREAD(...) __VA_ARGS__
#define BOTH_FORMS(Result, name, list_name, parameters, call) \
    Result model_##list_name(SPREAD parameters, va_list list) { \
        Slots slots = NEXT_SLOT(list); \
        NEXT_SLOT(list) = &used_up; \
        return call; \
    } \
    Result model_##name(SPREAD parameters, ...) { \
        va_list list; \
        va_start(list, format); \
        Slots slots = NEXT_SLOT(list); \
        return call; \
    }
