/* What every model of the C library includes.

   `model_f` stands for the function `f`, and a variable that is not static stands for the variable of its
   name. `registry.py` lists both. A model calls another by its plain name, and gets the model even if the
   user defines that name. Models are compiled with the user's data model, without the system's headers,
   and must not depend on the signedness of `char`.

   A model allows all that the specification does. It never branches on a number that is not modelled,
   except in the prover, since no replay gets past such a branch. */
#pragma once
#include <stdlib.h>
#include <string.h>

#include "../heapwright.h"

#define UNLIMITED ((size_t)-1)
#define MOST_INT __INT_MAX__

/* A liberty that the specification gives `name`: a number in the range, which is 0 where glibc is followed. */
#define UNUSUAL(name, low, high) __heapwright_between("unusual " name, low, high)
/* For second faces: any size from 0 to `most`. */
#define UP_TO(most) ((size_t)__heapwright_between("", 0, most))
/* For second faces: any place in a string, up to its terminator. */
#define SOMEWHERE_IN(text) __heapwright_somewhere(text, (text) + strlen(text))
/* The result of a comparison of two things that differ, of which only the sign is fixed. */
#define ORDER(name, is_less) \
    ((int)((is_less) ? -1 - UNUSUAL(name, 0, MOST_INT) : 1 + UNUSUAL(name, 0, MOST_INT - 1)))
/* A string must end, even where the result is settled before its end. */
#define STRING(text) __heapwright_terminated(text, UNLIMITED)
/* NULL is no range, not even of 0 bytes. */
#define NOT_NULL(start) memmove((void *)(start), start, 0)
#define MISUSE(what) __heapwright_fault("invalid-deref", "{} " what)

#define strlen(text) __heapwright_length(text, UNLIMITED)
#define strnlen(text, most) __heapwright_length(text, most)

/* `errno = code`, and the same on some runs only. They cost nothing in a program that never reads `errno`. */
void __set_errno(int code), __may_set_errno(int code);

static inline int is_vague_byte(char byte) { return __heapwright_vague_bytes(&byte, 1); }
