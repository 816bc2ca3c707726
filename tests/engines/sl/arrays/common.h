/* Each program is correct as it stands, and has one fault with -DFAULT. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef FAULT
#define EITHER(right, wrong) wrong
#else
#define EITHER(right, wrong) right
#endif

int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()

static void *sure(void *block) {
    if (!block) abort();
    return block;
}

static size_t up_to(size_t most) { return (unsigned)ANY % (most + 1); }
