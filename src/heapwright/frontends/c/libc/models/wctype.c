/* Classes of wide characters. Beyond ASCII, each library has its own, even in the C locale. */
#include <wctype.h>

#include "classes.h"
#include "model.h"

#define IS_BEYOND_ASCII(c) (c > 127 && c != WEOF)

#define CLASS(name, usual, test) \
    int model_isw##name(wint_t c) { \
        if (IS_BEYOND_ASCII(c) && usual != 0x0800 && usual != 0x1000) return UNUSUAL("isw" #name, 0, MOST_INT); \
        return test ? MEMBER("isw" #name, usual) : 0; \
    }
CLASSES(CLASS)

#define CASE(name, first, last, shift) \
    wint_t model_##name(wint_t c) { \
        if (IS_BEYOND_ASCII(c)) return c + UNUSUAL(#name, -(long long)c, (wint_t)-1 - c); \
        return IN(first, last) ? c + (shift) : c; \
    }
CASE(towlower, 'A', 'Z', 'a' - 'A')
CASE(towupper, 'a', 'z', 'A' - 'a')
