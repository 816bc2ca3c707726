/* The process and its system, as a table. A row says what is done with the arguments, and what may be returned. */
#include <errno.h>

#include "model.h"

#define LAST_ERROR 133
#define NONE (void)0
#define SIGNALS 128 /* the size of a set of them */
#define READS(start, size) __heapwright_readable(start, size)
#define WRITES(start, size) __heapwright_havoc(start, size)

/* The result is an input. */
#define INPUT(Result, name, parameters, effects, low, high) \
    Result model_##name parameters { return effects, __heapwright_between(#name, low, high); }

/* The same, and a result below `least` is a failure, which sets `errno`. */
#define FAILS(Result, name, parameters, effects, least, high) \
    Result model_##name parameters { \
        Result result = __heapwright_between(#name, least - 1, high); \
        if (result < least) return __set_errno(1 + UNUSUAL("errno", 0, LAST_ERROR - 1)), result; \
        return effects, result; \
    }

/* The result is an input, which is the same at each call. */
#define FIXED(Result, name, parameters, effects, low, high) \
    Result model_##name parameters { \
        static _Bool has_##name; \
        static Result result_of_##name; \
        if (!has_##name) has_##name = 1, result_of_##name = __heapwright_between(#name, low, high); \
        return effects, result_of_##name; \
    }

/* The result follows from the arguments, in a way that is not modelled. */
#define VAGUE(Result, name, parameters, effects, low, high) \
    Result model_##name parameters { \
        if (low < 0) __may_set_errno(EINVAL); \
        return effects, __heapwright_between("", low, high); \
    }

/* No result. */
#define PLAIN(name, parameters, effects) void model_##name parameters { effects; }

/*    result    name                parameters                                effects            results */
FIXED(int,      getpid,             (void),                                   NONE,              1, MOST_INT)
INPUT(int,      getppid,            (void),                                   NONE,              0, MOST_INT)
FIXED(int,      getpgrp,            (void),                                   NONE,              0, MOST_INT)
FIXED(unsigned, getuid,             (void),                                   NONE,              0, -2u)
FIXED(unsigned, geteuid,            (void),                                   NONE,              0, -2u)
FIXED(unsigned, getgid,             (void),                                   NONE,              0, -2u)
FIXED(unsigned, getegid,            (void),                                   NONE,              0, -2u)
INPUT(int,      get_nprocs,         (void),                                   NONE,              1, MOST_INT)
INPUT(unsigned, umask,              (unsigned mask),                          NONE,              0, 0777)
INPUT(unsigned, sleep,              (unsigned seconds),                       NONE,              0, seconds)
INPUT(unsigned, arc4random,         (void),                                   NONE,              0, -1u)
INPUT(unsigned, arc4random_uniform, (unsigned limit),                         NONE,              0, limit ? limit - 1 : 0)
FAILS(int,      usleep,             (unsigned microseconds),                  NONE,              0, 0)
FAILS(int,      sched_yield,        (void),                                   NONE,              0, 0)
FAILS(int,      isatty,             (int descriptor),                         NONE,              1, 1)
FAILS(int,      getentropy,         (void *to, size_t size),                  WRITES(to, size),  0, 0)
FAILS(long,     getrandom,          (void *to, size_t size, unsigned flags),  WRITES(to, size),  0, size)
FAILS(int,      getrusage,          (int who, long *usage),                   WRITES(usage, 18 * sizeof(long)), 0, 0)
INPUT(int,      getdtablesize,      (void),                                   NONE,              20, MOST_INT)
FAILS(int,      getrlimit,          (int resource, long *limits),             WRITES(limits, 2 * sizeof(long)), 0, 0)
VAGUE(int,      fnmatch,            (char *pattern, char *name, int flags),   (STRING(pattern), STRING(name)), -1, 1)
VAGUE(int,      rpmatch,            (const char *answer),                     STRING(answer),    -1, 1)
VAGUE(int,      sigismember,        (const void *set, int number),            READS(set, SIGNALS), -1, 1)
VAGUE(int,      sigaddset,          (void *set, int number),                  WRITES(set, SIGNALS), -1, 0)
VAGUE(int,      sigdelset,          (void *set, int number),                  WRITES(set, SIGNALS), -1, 0)
VAGUE(int,      sigemptyset,        (void *set),                              WRITES(set, SIGNALS), 0, 0)
VAGUE(int,      sigfillset,         (void *set),                              WRITES(set, SIGNALS), 0, 0)
PLAIN(          arc4random_buf,     (void *to, size_t size),                  WRITES(to, size))
PLAIN(          tzset,              (void),                                   NONE)

#define PAGE_SIZE_SETTING 30

/* From 4 to 64 kilobytes. */
int model_getpagesize(void) {
    static int page_size;
    if (!page_size) page_size = 4096 << __heapwright_pin(UNUSUAL("getpagesize", 0, 4));
    return page_size;
}

long model_sysconf(int setting) {
    if (setting == PAGE_SIZE_SETTING) return model_getpagesize();
    return __may_set_errno(EINVAL), __heapwright_between("sysconf", -1, __LONG_MAX__);
}

/* Without a buffer it allocates one. */
char *model_getcwd(char *to, size_t size) {
    if (to && !size) return __set_errno(EINVAL), NULL;
    if (to) __heapwright_writable(to, size);
    if (__heapwright_between("getcwd", 0, 1)) return __set_errno(1 + UNUSUAL("errno", 0, LAST_ERROR - 1)), NULL;
    const char *rest = __heapwright_text("getcwd");
    size_t needed = strlen(rest) + 2;
    if (size && size < needed) return __set_errno(ERANGE), NULL;
    if (!to && !(to = malloc(size ? size : needed))) return NULL;
    to[0] = '/';
    strcpy(to + 1, rest);
    return to;
}

/* A name that does not fit is cut, and then has no terminator. */
int model_gethostname(char *to, size_t size) {
    __heapwright_writable(to, size);
    const char *name = __heapwright_short_text("gethostname", 255);
    if (strlen(name) < size) return strcpy(to, name), 0;
    memcpy(to, name, size);
    return UNUSUAL("gethostname", 0, 1) ? 0 : (__set_errno(ENAMETOOLONG), -1);
}
