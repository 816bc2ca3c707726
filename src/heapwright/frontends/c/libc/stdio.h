/* Stands in where the system has no such header. It declares the functions that are most used. */
#pragma once
#include <stdarg.h>
#include <stddef.h>
#define EOF (-1)
#define BUFSIZ 8192
#define FILENAME_MAX 4096
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2
typedef struct stream FILE;
extern FILE *stdin, *stdout, *stderr;
FILE *fopen(const char *, const char *), *freopen(const char *, const char *, FILE *), *tmpfile(void);
FILE *fdopen(int, const char *), *popen(const char *, const char *);
int fclose(FILE *), pclose(FILE *), fflush(FILE *), feof(FILE *), ferror(FILE *), fileno(FILE *);
void clearerr(FILE *), rewind(FILE *), perror(const char *), setbuf(FILE *, char *);
int setvbuf(FILE *, char *, int, size_t), fseek(FILE *, long, int);
long ftell(FILE *);
int printf(const char *, ...), fprintf(FILE *, const char *, ...), sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), asprintf(char **, const char *, ...);
int vprintf(const char *, va_list), vfprintf(FILE *, const char *, va_list);
int vsprintf(char *, const char *, va_list), vsnprintf(char *, size_t, const char *, va_list);
int scanf(const char *, ...), fscanf(FILE *, const char *, ...), sscanf(const char *, const char *, ...);
int puts(const char *), fputs(const char *, FILE *), putchar(int), fputc(int, FILE *), putc(int, FILE *);
int getchar(void), fgetc(FILE *), getc(FILE *), ungetc(int, FILE *);
char *fgets(char *, int, FILE *);
ptrdiff_t getline(char **, size_t *, FILE *), getdelim(char **, size_t *, int, FILE *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
int remove(const char *), rename(const char *, const char *);
