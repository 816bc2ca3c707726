/* What the macros of `math.h` stand for. `library.py` converts each argument to `long double`, which is exact.
   The tests are combined by arithmetic, since a branch on a number that is not modelled would end a replay. */
#include "model.h"
#include "widths.h"

typedef long double Real;

Real __heapwright_float_fabs(Real);
int __heapwright_float_signbit(Real);

#define INFINITE __builtin_infl()

int model___real_isnan(Real x) { return x != x; }
int model___real_isinf_sign(Real x) { return (x == INFINITE) - (x == -INFINITE); }
int model___real_isfinite(Real x) { return __heapwright_float_fabs(x) < INFINITE; }
int model___real_isgreater(Real x, Real y) { return x > y; }
int model___real_isgreaterequal(Real x, Real y) { return x >= y; }
int model___real_isless(Real x, Real y) { return x < y; }
int model___real_islessequal(Real x, Real y) { return x <= y; }
int model___real_islessgreater(Real x, Real y) { return (x < y) | (x > y); }
int model___real_isunordered(Real x, Real y) { return (x != x) | (y != y); }

/* Compilers differ in the number that stands for yes. */
int model___real_signbit(Real x) { return __heapwright_float_signbit(x) * (int)(1 + UNUSUAL("signbit", 0, MOST_INT - 1)); }
int model___real_isinf(Real x) { return model___real_isinf_sign(x) * (int)(1 - 2 * UNUSUAL("isinf", 0, 1) * (x < 0)); }

#define LEAST_NORMAL_4 __FLT_MIN__
#define LEAST_NORMAL_8 __DBL_MIN__
#define LEAST_NORMAL_16 __LDBL_MIN__

/* For these, it chooses the width by the argument. */
#define BY_WIDTH(T, suffix, N, ...) \
    int model___real_isnormal##suffix(T x) { \
        return (__heapwright_float_fabs(x) >= LEAST_NORMAL_##N) & model___real_isfinite(x); \
    } \
    int model___real_fpclassify##suffix(int nan, int infinite, int normal, int subnormal, int zero, T x) { \
        int is_normal = model___real_isnormal##suffix(x), is_finite = model___real_isfinite(x), is_nan = x != x, is_zero = x == 0; \
        return is_nan * nan + (1 - is_finite - is_nan) * infinite + is_normal * normal + is_zero * zero + \
               (is_finite - is_normal - is_zero) * subnormal; \
    } \
    int model___fpclassify##suffix(T x) { return model___real_fpclassify##suffix(0, 1, 4, 3, 2, x); } \
    T __heapwright_input_payload##N(void); \
    T model_nan##suffix(const char *payload) { \
        return strlen(payload) ? __heapwright_input_payload##N() : __builtin_nan(""); \
    }
WIDTHS(BY_WIDTH)
