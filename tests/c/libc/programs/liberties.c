/* Programs that rely on one behaviour of several, each beside one that relies on none. */
#include "common.h"

struct pair { int key, value; };
static int by_key(const void *one, const void *other) { return *(const int *)one - *(const int *)other; }
static int never_less(const void *one, const void *other) { return *(const int *)one > *(const int *)other; }
static int never_itself(const void *one, const void *other) {
    assert(one != other); // assertion
    return 0;
}

int strcmp_is_a_difference_bad(void) { assert(strcmp("a", "c") == -2); } // assertion
int strcmp_is_one_bad(void) { assert(strcmp("c", "a") == 1); } // assertion
int memcmp_fits_a_char_bad(void) { char sign = memcmp("c", "a", 1); assert(sign > 0); } // assertion
int wcscmp_is_one_bad(void) { assert(wcscmp(L"b", L"a") == 1); } // assertion
int signs_ok(void) { assert(strcmp("a", "c") < 0 && memcmp("\377", "a", 1) > 0 && !strcasecmp("aB", "Ab")); }

int class_is_one_bad(void) { assert(isdigit('1') == 1); } // assertion
int class_fits_a_char_bad(void) { char is = isupper('A'); assert(is); } // assertion

int realloc_always_moves_bad(void) {
    char *p = malloc(64);
    if (!p) return 0;
    uintptr_t was = (uintptr_t)p;
    char *q = realloc(p, 32);
    if (!q) return free(p), 0;
    if ((uintptr_t)q == was) free(q);
    free(q); // invalid-free
}
int realloc_never_moves_bad(void) {
    char *p = malloc(64), *q = p ? realloc(p, 32) : NULL;
    if (q) *p = 0; // invalid-deref
    free(q ? q : p);
}
int realloc_keeps_the_old_size_bad(void) {
    char *p = malloc(64), *q = p ? realloc(p, 32) : NULL;
    if (q && q == p) q[40] = 0; // invalid-deref
    free(q ? q : p);
}
int realloc_to_nothing_fails_bad(void) {
    char *p = malloc(4), *q = p ? realloc(p, 0) : NULL;
    free(q ? q : p); // invalid-free
}
int realloc_ok(void) {
    char *p = calloc(4, 1), *q = p ? realloc(p, 8) : NULL;
    if (!q) return free(p), 0;
    assert(q[3] == 0);
    free(realloc(q, 0));
}
int aligned_alloc_never_fails_bad(void) { char *p = aligned_alloc(64, 64); *p = 0; free(p); } // invalid-deref
int aligned_ok(void) {
    void *p = NULL;
    if (posix_memalign(&p, 64, 8) == 0) assert((uintptr_t)p % 64 == 0);
    free(p);
}

int qsort_is_stable_bad(void) {
    struct pair a[2] = {{1, 0}, {1, 1}};
    qsort(a, 2, sizeof *a, by_key);
    assert(a[0].value == 0); // assertion
}
int qsort_only_asks_for_greater_bad(void) {
    int a[2] = {1, 2};
    qsort(a, 2, sizeof *a, never_less);
    assert(a[0] == 1); // assertion
}
int qsort_compares_two_bad(void) { int a[2] = {1, 2}; qsort(a, 2, sizeof *a, never_itself); }
int bsearch_finds_the_middle_bad(void) {
    int a[3] = {1, 1, 1}, key = 1;
    assert(bsearch(&key, a, 3, sizeof *a, by_key) == a + 1); // assertion
}

int errno_stays_without_digits_bad(void) { errno = 0; strtol("x", NULL, 10); assert(!errno); } // assertion
int errno_ok(void) {
    errno = 0;
    assert(strtol("12", NULL, 10) == 12 && !errno);
    assert(strtol("99999999999999999999", NULL, 10) == LONG_MAX && errno == ERANGE);
    char *p = strdup("a");
    assert(p || errno == ENOMEM);
    free(p);
}
int message_is_short_bad(void) { char s[8]; strcpy(s, strerror(EPERM)); } // invalid-deref
int message_ok(void) { char s[64]; strcpy(s, strerror(EPERM)); }

int rand_is_small_bad(void) { int a[100] = {0}; return a[rand() % 101]; } // invalid-deref
int rand_ok(void) { int a[100] = {0}; srand(time(NULL)); return a[rand() % 100]; }
int same_seed_unknown(void) { srand(7); int first = rand(); srand(7); assert(rand() == first); }

int clock_moves_bad(void) { time_t start = time(NULL); return 100 / (time(NULL) != start); } // arithmetic
int localtime_never_fails_bad(void) { time_t now = time(NULL); return localtime(&now)->tm_year; } // invalid-deref
int zone_is_utc_bad(void) { time_t start = 0; assert(localtime(&start)->tm_hour == 0); } // assertion
int dates_share_a_buffer_bad(void) {
    time_t start = 0, later = 86400;
    struct tm *one = gmtime(&start);
    gmtime(&later);
    assert(one->tm_mday == 1); // assertion
}
int date_ok(void) {
    int days[12] = {0};
    char text[32];
    time_t now = time(NULL), start = 86400;
    struct tm *date = localtime(&now);
    if (date) days[date->tm_mon]++;
    assert(gmtime(&start)->tm_wday == 5);
    strftime(text, sizeof text, "%F", gmtime(&start));
    assert(!strcmp(text, "1970-01-02"));
}

int exact_reals_ok(void) { assert(sqrt(16.0) == 4 && floorf(-0.5f) == -1 && atof("1.5") == 1.5 && isnan(NAN)); }
int ceiling_bad(void) { int a[3] = {0}; return a[(int)ceil(2.1)]; } // invalid-deref
int sine_unknown(void) { assert(sin(1.0) < 0.9); }
int fault_after_a_sine_bad(void) { double x = fmax(sin(1.0), sqrt(cos(1.0))); char *p = NULL; *p = isnan(x); } // invalid-deref
int other_locale_unknown(void) { setlocale(LC_ALL, "de_DE"); }
