/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
#include <stddef.h>
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
void *mempcpy(void *, const void *, size_t), *memccpy(void *, const void *, int, size_t);
void *memchr(const void *, int, size_t), *memrchr(const void *, int, size_t);
void *memmem(const void *, size_t, const void *, size_t), bzero(void *, size_t), explicit_bzero(void *, size_t);
int memcmp(const void *, const void *, size_t), strcoll(const char *, const char *), ffs(int);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
int strcasecmp(const char *, const char *), strncasecmp(const char *, const char *, size_t);
size_t strlen(const char *), strnlen(const char *, size_t), strxfrm(char *, const char *, size_t);
size_t strspn(const char *, const char *), strcspn(const char *, const char *);
size_t strlcpy(char *, const char *, size_t), strlcat(char *, const char *, size_t);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *stpcpy(char *, const char *), *stpncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strchrnul(const char *, int);
char *strstr(const char *, const char *), *strcasestr(const char *, const char *);
char *strpbrk(const char *, const char *), *strsep(char **, const char *);
char *strtok(char *, const char *), *strtok_r(char *, const char *, char **);
char *strdup(const char *), *strndup(const char *, size_t), *strerror(int), *strsignal(int);
