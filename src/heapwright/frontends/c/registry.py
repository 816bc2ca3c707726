"""Says which file of `libc/models` defines a name, so that a run parses only the files that it needs.

A name that starts with `&` is a variable. A test compares these lists with the parsed files.
"""

from __future__ import annotations


def _in_three_widths(names: str) -> str:
    return " ".join(f"{name}f {name} {name}l" for name in names.split())


_CLASSES = "upper lower alpha digit xdigit space print graph blank cntrl punct alnum"

FILES = {
    "allocation.c": "realloc reallocarray memalign aligned_alloc valloc posix_memalign",
    "atexit.c": "atexit at_quick_exit quick_exit __run_exit_handlers",
    "calendar.c": "gmtime gmtime_r localtime localtime_r timegm mktime",
    "clock.c": "time clock clock_gettime timespec_get gettimeofday nanosleep difftime",
    "commands.c": "malloc calloc free memcpy memmove memset reach_error abort exit _Exit __errno_location",
    "compare.c": "strcmp strncmp strcasecmp strncasecmp strverscmp strstr strcasestr",
    "control.c": """signal pthread_mutex_init pthread_mutex_lock pthread_mutex_unlock pthread_mutex_destroy
        pthread_once""",
    "ctype.c": " is".join(("tolower toupper isascii toascii", *_CLASSES.split())),
    "ctype_tables.c": "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc",
    "dates.c": "strftime asctime asctime_r ctime ctime_r",
    "externals.c": "__external_write",
    "fortified.c": """__memcpy_chk __memmove_chk __mempcpy_chk __memset_chk __strncpy_chk __stpncpy_chk
        __strcpy_chk __stpcpy_chk __strcat_chk __strncat_chk __explicit_bzero_chk""",
    "getopt.c": "getopt getopt_long getopt_long_only &optarg &optind &opterr &optopt",
    "integers.c": "strtol strtoll strtoul strtoull atoi atol atoll",
    "jumps.c": "setjmp longjmp",
    "locale.c": "setlocale localeconv gettext dgettext dcgettext ngettext textdomain bindtextdomain",
    "math_classes.c": """__real_isnan __real_isinf __real_isinf_sign __real_isfinite __real_signbit
        __real_isgreater __real_isgreaterequal __real_isless __real_islessequal __real_islessgreater
        __real_isunordered """
    + _in_three_widths("__real_isnormal __real_fpclassify __fpclassify nan"),
    "math_exact.c": _in_three_widths(
        """fabs floor ceil trunc round rint nearbyint sqrt copysign fmin fmax fmod remainder fma ldexp scalbn
        lround lrint llround llrint frexp modf"""
    ),
    "math_inexact.c": _in_three_widths(
        """acos asin atan cos sin tan acosh asinh atanh cosh sinh tanh exp exp2 exp10 expm1 cbrt log log2
        log10 log1p logb erf erfc lgamma tgamma atan2 hypot pow fdim nextafter ilogb sincos remquo"""
    ),
    "memory.c": "bzero bcopy mempcpy memcmp memchr memrchr rawmemchr memmem memccpy",
    "messages.c": "strerror strerror_r __xpg_strerror_r",
    "multibyte.c": """btowc wctob mbrtowc mbrlen wcrtomb mbtowc mblen wctomb mbstowcs wcstombs
        mbsinit wcwidth __ctype_get_mb_cur_max""",
    "numbers.c": "abs labs llabs div ldiv lldiv ffs ffsl ffsll htons htonl",
    "paths.c": "basename __xpg_basename dirname",
    "random.c": "srand rand random rand_r srand48 lrand48 mrand48 drand48",
    "reals.c": "strtof strtod strtold atof",
    "scan.c": "strchr strchrnul strrchr strspn strcspn strpbrk strsep strtok strtok_r",
    "sort.c": "qsort qsort_r bsearch lfind lsearch",
    "string.c": """strlen strnlen stpcpy strcpy stpncpy strncpy strncat strcat strlcpy strlcat strxfrm
        strndup strdup""",
    "system.c": """getpid getppid getpgrp getuid geteuid getgid getegid get_nprocs umask sleep usleep
        sched_yield isatty arc4random arc4random_uniform arc4random_buf getentropy getrandom getrusage tzset
        getpagesize sysconf getcwd gethostname getdtablesize getrlimit fnmatch rpmatch sigismember
        sigaddset sigdelset sigemptyset sigfillset""",
    "wctype.c": " isw".join(("towlower towupper", *_CLASSES.split())),
    "wide.c": """wmemcpy wmemmove wmemset wmemchr wmemcmp wcsnlen wcslen wcsncmp wcscmp wcscpy wcsncpy wcsncat
        wcscat wcsdup wcschr wcsrchr wcsstr wcsspn wcscspn wcspbrk wcstok""",
}

#: Functions that have the model of another. `intmax_t` is as wide as `long long` in each data model.
ALIASES = {
    "_exit": "_Exit",
    **dict.fromkeys(("_setjmp", "sigsetjmp", "__sigsetjmp"), "setjmp"),
    **dict.fromkeys(("_longjmp", "siglongjmp", "__longjmp_chk"), "longjmp"),
    "__posix_getopt": "getopt",
    "__sysv_signal": "signal",
    "bcmp": "memcmp",
    "explicit_bzero": "bzero",
    "imaxabs": "llabs",
    "imaxdiv": "lldiv",
    "index": "strchr",
    "ntohl": "htonl",
    "ntohs": "htons",
    "rindex": "strrchr",
    "srandom": "srand",
    "strcoll": "strcmp",
    "strsignal": "strerror",
    "strtoimax": "strtoll",
    "strtoumax": "strtoull",
    "wcscoll": "wcscmp",
}

#: What no model can stand for, and no external may be assumed to be.
_REFUSED = {
    "a change of context": "getcontext setcontext swapcontext makecontext",
    "a second thread": "pthread_create thrd_create clone pthread_exit thrd_exit",
    "a second process": "fork vfork daemon",
    "a signal": "sigaction raise kill alarm setitimer timer_create",
    "another mode of rounding": "fesetround fesetenv feupdateenv feenableexcept",
    "a locale other than C": "uselocale",
    "another handler of the exit": "on_exit __cxa_atexit",
}
_REASONS = {name: what for what, names in _REFUSED.items() for name in names.split()}


def refusal(name: str) -> str:
    """Why a call of this function makes the verdict `unknown`, if it does."""
    return f"{_REASONS[name]} (`{name}`) is not modelled" if name in _REASONS else ""
