/* Jumps out of a function. Only a concrete run follows them, so they may refute a program but not prove it. */
#include "model.h"

int model_setjmp(int *place) { return __heapwright_jump_mark(place), 0; }

void model_longjmp(int *place, int value) { __heapwright_jump(place, value ? value : 1); }
