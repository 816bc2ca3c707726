/* What a program of Csmith needs, with a checksum that is cheap to verify.

   Without EXPECTED the program prints its checksum. With it, another checksum calls `reach_error`. With
   ENDS as well, the right one writes through NULL, which shows that the end is reached. */
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
int printf(const char *, ...);
void reach_error(void);

static uint64_t checksum;

#ifndef EXPECTED
/* A long run prints nothing. */
void _Exit(int);
static int is_long(void) { static int steps; if (++steps > 1000) _Exit(0); return 0; }
#define for(...) for (__VA_ARGS__) if (is_long()); else
#define goto if (is_long()); else goto
#endif

static void finish(void) {
#ifndef EXPECTED
    printf("%llu", (unsigned long long)checksum);
#else
    if (checksum != EXPECTED) reach_error();
#endif
#ifdef ENDS
    *(int *)0 = 0;
#endif
}

#define transparent_crc(value, ...) (checksum = checksum * 31 + (uint64_t)(value))
#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(...) finish()

/* An operation that would be undefined gives its first operand. */
#define BINARY(name, T, U, suffix, is_defined, result) \
    static T safe_##name##_func_##T##suffix(T a, U b) { return (is_defined) ? (result) : a; }
#define EXACT(name, T, operator) \
    static T safe_##name##_func_##T##_s_s(T a, T b) { T r; return __builtin_##name##_overflow(a, b, &r) ? a : a operator b; }
#define SHIFTS(T, U, suffix, most) \
    BINARY(lshift, T, U, suffix, a >= 0 && b >= 0 && b < 8 * sizeof(T) && a <= (most) >> b, a << b) \
    BINARY(rshift, T, U, suffix, b >= 0 && b < 8 * sizeof(T), a >> b)
#define OPERATIONS(S, U, most) \
    static S safe_unary_minus_func_##S##_s(S a) { return a < -(most) ? a : -a; } \
    static U safe_unary_minus_func_##U##_u(U a) { return -a; } \
    EXACT(add, S, +) EXACT(sub, S, -) EXACT(mul, S, *) \
    BINARY(div, S, S, _s_s, b && (b != -1 || a >= -(most)), a / b) \
    BINARY(mod, S, S, _s_s, b && (b != -1 || a >= -(most)), a % b) \
    BINARY(add, U, U, _u_u, 1, a + b) BINARY(sub, U, U, _u_u, 1, a - b) BINARY(mul, U, U, _u_u, 1, 1u * a * b) \
    BINARY(div, U, U, _u_u, b, a / b) BINARY(mod, U, U, _u_u, b, a % b) \
    SHIFTS(S, int, _s_s, most) SHIFTS(S, unsigned, _s_u, most) \
    SHIFTS(U, int, _u_s, (U)-1) SHIFTS(U, unsigned, _u_u, (U)-1)

OPERATIONS(int8_t, uint8_t, __INT8_MAX__)
OPERATIONS(int16_t, uint16_t, __INT16_MAX__)
OPERATIONS(int32_t, uint32_t, __INT32_MAX__)
OPERATIONS(int64_t, uint64_t, __INT64_MAX__)
