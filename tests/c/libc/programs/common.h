#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

int __VERIFIER_nondet_int(void);
char __VERIFIER_nondet_char(void);
size_t strlcpy(char *, const char *, size_t), strlcat(char *, const char *, size_t);
