/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *alloca(size_t), free(void *);
_Noreturn void abort(void), exit(int), _Exit(int);
int abs(int), atoi(const char *), rand(void);
long labs(long), random(void);
void srand(unsigned), qsort(void *, size_t, size_t, int (*)(const void *, const void *));
