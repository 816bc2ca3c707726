/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define MB_CUR_MAX ((size_t)1)
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *alloca(size_t), free(void *);
void *reallocarray(void *, size_t, size_t), *aligned_alloc(size_t, size_t);
int posix_memalign(void **, size_t, size_t);
_Noreturn void abort(void), exit(int), _Exit(int), quick_exit(int);
int atexit(void (*)(void)), at_quick_exit(void (*)(void));
int abs(int), atoi(const char *), rand(void), rand_r(unsigned *);
long labs(long), atol(const char *), strtol(const char *, char **, int), random(void), lrand48(void);
long long llabs(long long), atoll(const char *), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
float strtof(const char *, char **);
double strtod(const char *, char **), atof(const char *), drand48(void);
long double strtold(const char *, char **);
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
void srand(unsigned), srandom(unsigned), srand48(long);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
int mblen(const char *, size_t), mbtowc(wchar_t *, const char *, size_t), wctomb(char *, wchar_t);
size_t mbstowcs(wchar_t *, const char *, size_t), wcstombs(char *, const wchar_t *, size_t);
char *getenv(const char *);
int setenv(const char *, const char *, int), unsetenv(const char *), putenv(char *), system(const char *);
