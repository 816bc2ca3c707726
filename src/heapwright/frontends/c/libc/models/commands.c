/* The functions whose direct calls are commands of the heap program. These serve calls through pointers. */
#include <errno.h>

#include "model.h"

void *model_malloc(size_t size) { return malloc(size); }
void *model_calloc(size_t count, size_t size) { return calloc(count, size); }
void model_free(void *block) { free(block); }
void *model_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }
void *model_memmove(void *to, const void *from, size_t size) { return memmove(to, from, size); }
void *model_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }
void model_reach_error(void) { __heapwright_fault("assertion", "the error function is called"); }
void model_abort(void) { abort(); }
void model_exit(int status) { exit(status); }
void model__Exit(int status) { _Exit(status); }
int *model___errno_location(void) { return &errno; }
