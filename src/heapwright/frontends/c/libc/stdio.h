/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
#include <stddef.h>
#define EOF (-1)
typedef struct stream FILE;
extern FILE *stdin, *stdout, *stderr;
int printf(const char *, ...), fprintf(FILE *, const char *, ...), fflush(FILE *), scanf(const char *, ...);
int puts(const char *), fputs(const char *, FILE *), putchar(int), fputc(int, FILE *), getchar(void);
void perror(const char *);
