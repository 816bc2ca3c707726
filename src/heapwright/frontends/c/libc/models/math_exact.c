/* The functions of `math.h` whose results IEEE 754 fixes. They are exact where their arguments are known.
   None has a branch, so where one may report an error, `errno` is not modelled afterwards. */
#include "model.h"
#include "widths.h"

#define QUIET (void)0
#define REPORTS __set_errno(__heapwright_any())

#define EXACT(T, suffix, N, name, operation, parameters, arguments, errors) \
    T __heapwright_float_##operation##N parameters(T); \
    T model_##name##suffix parameters(T) { return errors, __heapwright_float_##operation##N arguments; }
#define ONE(T) (T x)
#define TWO(T) (T x, T y)
#define THREE(T) (T x, T y, T z)
#define SCALED(T) (T x, int y)

/*            name       operation  parameters         errors */
WIDTHS(EXACT, fabs,      fabs,      ONE,    (x),       QUIET)
WIDTHS(EXACT, floor,     floor,     ONE,    (x),       QUIET)
WIDTHS(EXACT, ceil,      ceil,      ONE,    (x),       QUIET)
WIDTHS(EXACT, trunc,     trunc,     ONE,    (x),       QUIET)
WIDTHS(EXACT, round,     round,     ONE,    (x),       QUIET)
WIDTHS(EXACT, rint,      rint,      ONE,    (x),       QUIET)
WIDTHS(EXACT, nearbyint, rint,      ONE,    (x),       QUIET)
WIDTHS(EXACT, sqrt,      sqrt,      ONE,    (x),       REPORTS)
WIDTHS(EXACT, copysign,  copysign,  TWO,    (x, y),    QUIET)
WIDTHS(EXACT, fmin,      fmin,      TWO,    (x, y),    QUIET)
WIDTHS(EXACT, fmax,      fmax,      TWO,    (x, y),    QUIET)
WIDTHS(EXACT, fmod,      fmod,      TWO,    (x, y),    REPORTS)
WIDTHS(EXACT, remainder, remainder, TWO,    (x, y),    REPORTS)
WIDTHS(EXACT, fma,       fma,       THREE,  (x, y, z), REPORTS)
WIDTHS(EXACT, ldexp,     ldexp,     SCALED, (x, y),    REPORTS)
WIDTHS(EXACT, scalbn,    ldexp,     SCALED, (x, y),    REPORTS)

/* A number that does not fit gives any result. */
long __heapwright_float_convert1(long double);
long long __heapwright_float_convert2(long double);

#define WHOLE(T, suffix, N, Integer, name, rounding, conversion) \
    Integer model_##name##suffix(T x) { \
        return REPORTS, __heapwright_float_convert##conversion(__heapwright_float_##rounding##N(x)); \
    }
WIDTHS(WHOLE, long,      lround,  round, 1)
WIDTHS(WHOLE, long,      lrint,   rint,  1)
WIDTHS(WHOLE, long long, llround, round, 2)
WIDTHS(WHOLE, long long, llrint,  rint,  2)

#define PARTS(T, suffix, N, ...) \
    int __heapwright_float_exponent##N(T); \
    T __heapwright_float_fraction##N(T), __heapwright_float_modf##N(T); \
    T model_frexp##suffix(T x, int *exponent) { \
        *exponent = __heapwright_float_exponent##N(x); \
        return __heapwright_float_fraction##N(x); \
    } \
    T model_modf##suffix(T x, T *whole) { \
        *whole = __heapwright_float_trunc##N(x); \
        return __heapwright_float_modf##N(x); \
    }
WIDTHS(PARTS)
