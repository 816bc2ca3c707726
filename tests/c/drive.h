#pragma once
#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
extern int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
static inline void *must(void *block) { if (!block) abort(); return block; }
#define NEW(type) ((type *)must(malloc(sizeof(type))))
