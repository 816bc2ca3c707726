/* Classes of characters. An argument may be EOF, an `unsigned char` or, as glibc allows, a `signed char`. */
#include "classes.h"
#include "model.h"

#define CHARACTER(c) \
    if (c < -128 || c > 255) MISUSE("is given a number that is neither a character nor EOF")

#define CLASS(name, usual, test) \
    int model_is##name(int c) { \
        CHARACTER(c); \
        return test ? MEMBER("is" #name, usual) : 0; \
    }
CLASSES(CLASS)

/* glibc makes a negative character an `unsigned char`, and other libraries leave it. */
#define CASE(name, first, last, shift) \
    int model_##name(int c) { \
        CHARACTER(c); \
        if (IN(first, last)) return c + (shift); \
        return c >= -1 ? c : c + 256 - 256 * (int)UNUSUAL(#name, 0, 1); \
    }
CASE(tolower, 'A', 'Z', 'a' - 'A')
CASE(toupper, 'a', 'z', 'A' - 'a')

int model_isascii(int c) { return IN(0, 127); }
int model_toascii(int c) { return c & 127; }
