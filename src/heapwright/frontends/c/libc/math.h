/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
#define HUGE_VAL __builtin_huge_val()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define __MATH(T, _) \
    T acos##_(T), asin##_(T), atan##_(T), atan2##_(T, T), cos##_(T), sin##_(T), tan##_(T), acosh##_(T); \
    T asinh##_(T), atanh##_(T), cosh##_(T), sinh##_(T), tanh##_(T), exp##_(T), exp2##_(T), expm1##_(T); \
    T log##_(T), log10##_(T), log1p##_(T), log2##_(T), logb##_(T), cbrt##_(T), hypot##_(T, T), pow##_(T, T); \
    T erf##_(T), erfc##_(T), lgamma##_(T), tgamma##_(T), fdim##_(T, T), nextafter##_(T, T), sqrt##_(T); \
    T fabs##_(T), ceil##_(T), floor##_(T), trunc##_(T), round##_(T), rint##_(T), nearbyint##_(T); \
    T fmod##_(T, T), remainder##_(T, T), copysign##_(T, T), fmax##_(T, T), fmin##_(T, T), fma##_(T, T, T); \
    T frexp##_(T, int *), ldexp##_(T, int), scalbn##_(T, int), modf##_(T, T *), nan##_(const char *); \
    long lround##_(T), lrint##_(T); \
    long long llround##_(T), llrint##_(T);
__MATH(double, ) __MATH(float, f) __MATH(long double, l)
