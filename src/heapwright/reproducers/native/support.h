/* No header is included here, since the program may have to define macros before its first one. */
#define HEAPWRIGHT_LIBC(Result, name, parameters) extern Result heapwright_libc_##name parameters __asm__(#name)
#define HEAPWRIGHT_WORDS long a0, long a1, long a2, long a3, long a4, long a5
#define HEAPWRIGHT_ERRNO (*heapwright_libc___errno_location())
HEAPWRIGHT_LIBC(int *, __errno_location, (void));
HEAPWRIGHT_LIBC(void, __assert_fail, (const char *, const char *, unsigned, const char *));
HEAPWRIGHT_LIBC(void *, signal, (int, void (*)(int)));
HEAPWRIGHT_LIBC(unsigned, alarm, (unsigned));
HEAPWRIGHT_LIBC(double, strtod, (const char *, char **));
HEAPWRIGHT_LIBC(int, putenv, (char *));
HEAPWRIGHT_LIBC(int, unsetenv, (const char *));
extern char **heapwright_environ __asm__("environ");

/* The fault lies behind us. If it is a leak, this reports it. */
static void heapwright_done(int unused) { __builtin_exit(0); }

void heapwright_error(const char *claim) { heapwright_libc___assert_fail(claim, __FILE__, __LINE__, ""); }

/* The sanitizer gives a block of no bytes one byte, and does not watch it. */
static long heapwright_empty(long block) {
    extern void __asan_poison_memory_region(const volatile void *, __SIZE_TYPE__) __attribute__((weak));
    if (block && __asan_poison_memory_region) __asan_poison_memory_region((void *)block, 1);
    return block;
}

/* An abort or an endless run must not hide a leak. */
static void heapwright_watch(void) {
    heapwright_libc_signal(6, heapwright_done);
    heapwright_libc_signal(14, heapwright_done);
    heapwright_libc_alarm(2);
}
