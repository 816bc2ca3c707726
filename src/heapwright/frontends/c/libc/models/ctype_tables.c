/* The tables behind glibc's macros, for sources that were preprocessed with them. They start at -128. */
#include "model.h"

#define X2(entry) entry, entry
#define X4(entry) X2(entry), X2(entry)
#define X6(entry) X4(entry), X2(entry)
#define X10(entry) X6(entry), X4(entry)

/* Sums of the values in `classes.h`. */
enum { CONTROL = 0x0002, TAB = 0x2003, BREAK = 0x2002, SPACE = 0x6001, MARK = 0xc004, DIGIT = 0xd808 };
enum { UPPER = 0xc508, LOWER = 0xc608, HEX = 0x1000 };

const unsigned short *const *model___ctype_b_loc(void) {
    static const unsigned short ctype_table[384] = {
        [128] = X6(CONTROL), X2(CONTROL), CONTROL, TAB, X4(BREAK), X10(CONTROL), X6(CONTROL), X2(CONTROL),
        SPACE, X10(MARK), X4(MARK), MARK, X10(DIGIT), X6(MARK), MARK,
        X6(UPPER | HEX), X10(UPPER), X10(UPPER), X6(MARK),
        X6(LOWER | HEX), X10(LOWER), X10(LOWER), X4(MARK), CONTROL,
    };
    static const unsigned short *const ctype_entries = ctype_table + 128;
    return &ctype_entries;
}

#define ROW4(F, c) F(c), F(c + 1), F(c + 2), F(c + 3)
#define ROW16(F, c) ROW4(F, c), ROW4(F, c + 4), ROW4(F, c + 8), ROW4(F, c + 12)
#define ROW64(F, c) ROW16(F, c), ROW16(F, c + 16), ROW16(F, c + 32), ROW16(F, c + 48)
#define HIGH(c) (c)
#define LOW(c) ((c) == 255 ? -1 : (c))
#define TO_LOWER(c) ((c) >= 'A' && (c) <= 'Z' ? (c) + 32 : (c))
#define TO_UPPER(c) ((c) >= 'a' && (c) <= 'z' ? (c) - 32 : (c))

#define CASES(name, F) \
    const int *const *model___ctype_##name##_loc(void) { \
        static const int name##_table[384] = { \
            ROW64(HIGH, 128), ROW64(LOW, 192), ROW64(HIGH, 0), ROW64(F, 64), ROW64(HIGH, 128), ROW64(HIGH, 192), \
        }; \
        static const int *const name##_entries = name##_table + 128; \
        return &name##_entries; \
    }
CASES(tolower, TO_LOWER)
CASES(toupper, TO_UPPER)
