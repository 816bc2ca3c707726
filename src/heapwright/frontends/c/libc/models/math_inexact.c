/* The functions of `math.h` whose last digits differ between libraries. Their results are not modelled, and
   neither is `errno` afterwards. */
#include "model.h"
#include "widths.h"

#define DECLARE(T, suffix, N, ...) T __heapwright_input_result##N(void);
WIDTHS(DECLARE)

#define ANY(N) (__set_errno(__heapwright_any()), __heapwright_input_result##N())
#define ONE(T, suffix, N, name) T model_##name##suffix(T x) { return ANY(N); }
#define TWO(T, suffix, N, name) T model_##name##suffix(T x, T y) { return ANY(N); }

WIDTHS(ONE, acos) WIDTHS(ONE, asin) WIDTHS(ONE, atan) WIDTHS(ONE, cos) WIDTHS(ONE, sin) WIDTHS(ONE, tan)
WIDTHS(ONE, acosh) WIDTHS(ONE, asinh) WIDTHS(ONE, atanh) WIDTHS(ONE, cosh) WIDTHS(ONE, sinh) WIDTHS(ONE, tanh)
WIDTHS(ONE, exp) WIDTHS(ONE, exp2) WIDTHS(ONE, exp10) WIDTHS(ONE, expm1) WIDTHS(ONE, cbrt)
WIDTHS(ONE, log) WIDTHS(ONE, log2) WIDTHS(ONE, log10) WIDTHS(ONE, log1p) WIDTHS(ONE, logb)
WIDTHS(ONE, erf) WIDTHS(ONE, erfc) WIDTHS(ONE, lgamma) WIDTHS(ONE, tgamma)
WIDTHS(TWO, atan2) WIDTHS(TWO, hypot) WIDTHS(TWO, pow) WIDTHS(TWO, fdim) WIDTHS(TWO, nextafter)

#define OTHERS(T, suffix, N, ...) \
    int model_ilogb##suffix(T x) { return __set_errno(__heapwright_any()), __heapwright_any(); } \
    void model_sincos##suffix(T x, T *sine, T *cosine) { *sine = ANY(N), *cosine = ANY(N); } \
    T model_remquo##suffix(T x, T y, int *quotient) { return *quotient = __heapwright_any(), ANY(N); }
WIDTHS(OTHERS)
