#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

struct node {
    char name[8];
    struct node *next;
};

static int drop(void *block) { return free(block), 0; }
static int both(int one, int other) { return one + other; }

static void say_twice(int copies, const char *format, ...) {
    va_list list, copy;
    va_start(list, format);
    va_copy(copy, list);
    vprintf(format, list);
    if (copies) vprintf(format, copy);
    else vprintf(format, list);
    va_end(copy);
    va_end(list);
}

static void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vfprintf(stderr, format, list);
    va_end(list);
}
