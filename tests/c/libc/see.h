/* What a call of `calls.txt` may use. Natively `SEE` prints a number. In the model it lets only those runs go
   on that have the same number there. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <libintl.h>
#include <locale.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

char *dirname(char *), *__xpg_basename(char *);
int __xpg_strerror_r(int, char *, size_t), __posix_getopt(int, char *const *, const char *);
size_t strlcpy(char *, const char *, size_t), strlcat(char *, const char *, size_t);
void *__memcpy_chk(void *, const void *, size_t, size_t), *__memmove_chk(void *, const void *, size_t, size_t);
void *__mempcpy_chk(void *, const void *, size_t, size_t), *__memset_chk(void *, int, size_t, size_t);
char *__strncpy_chk(char *, const char *, size_t, size_t), *__stpncpy_chk(char *, const char *, size_t, size_t);
char *__strcpy_chk(char *, const char *, size_t), *__stpcpy_chk(char *, const char *, size_t);
char *__strcat_chk(char *, const char *, size_t), *__strncat_chk(char *, const char *, size_t, size_t);
void __explicit_bzero_chk(void *, size_t, size_t);
const unsigned short **__ctype_b_loc(void);
const int **__ctype_tolower_loc(void), **__ctype_toupper_loc(void);

#ifdef NATIVE
static void SEE(long long number) { dprintf(1, "%lld ", number); }
#define NATIVELY(step) step
#define IS_NAN(number) (SEE(number != number), number != number)
#if !__GLIBC_PREREQ(2, 38)
size_t strlcpy(char *to, const char *from, size_t size) { return snprintf(to, size, "%s", from); }
size_t strlcat(char *to, const char *from, size_t size) {
    size_t start = strnlen(to, size);
    return start + strlcpy(to + start, from, size - start);
}
#endif
#else
void __VERIFIER_assume(int);
const long long *seen;
int count, progress;
static void SEE(long long number) {
    __VERIFIER_assume(progress < count);
    __VERIFIER_assume(number == seen[progress]);
    progress++;
}
#define NATIVELY(step)
#define IS_NAN(number) (SEE(number != number), seen[progress - 1])
#endif

#define SIGN(number) ({ int sign = number; SEE(sign < 0 ? -1 : sign > 0); })
#define TRUTH(number) SEE((number) != 0)
#define PLACE(pointer, start) ({ const char *at = (const char *)(pointer); SEE(at ? at - (const char *)(start) : -1); })
#define ALL(array) for (size_t i = 0; i < sizeof array / sizeof *array; i++) SEE(array[i])
#define TEXT(text) ({ const char *at = text; TRUTH(at); if (at) do SEE(*at); while (*at++); })
#define REAL(number) ({ \
        union { __typeof__(number) real; unsigned short parts[5]; } bits = {number}; \
        if (!IS_NAN(bits.real)) \
            for (size_t i = 0; i < 5 && 2 * i < sizeof bits.real; i++) SEE(bits.parts[i]); \
    })

static void DATE(const struct tm *date) {
    TRUTH(date);
    if (!date) return;
    SEE(date->tm_sec), SEE(date->tm_min), SEE(date->tm_hour), SEE(date->tm_mday), SEE(date->tm_mon);
    SEE(date->tm_year), SEE(date->tm_wday), SEE(date->tm_yday), SEE(date->tm_isdst), SEE(date->tm_gmtoff);
}

static int by_tens(const void *one, const void *other) { return *(const int *)one / 10 - *(const int *)other / 10; }
static int by_units(const void *one, const void *other, void *unit) {
    return *(const int *)one / *(int *)unit - *(const int *)other / *(int *)unit;
}
static void first(void) { SEE(1); }
static void second(void) { SEE(2); }
