/* Each program here is safe, and has one fault if FAULT is defined. Allocation never fails. */
#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

extern int __VERIFIER_nondet_int(void);

#define MAYBE __VERIFIER_nondet_int()
#define NEW(p) ((p) = calloc(1, sizeof *(p)))

#ifdef FAULT
#define EITHER(right, wrong) wrong
#else
#define EITHER(right, wrong) right
#endif
