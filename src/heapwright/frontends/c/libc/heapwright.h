/* The primitives from which the models of the C library are built. `primitives.py` lowers them.

   The search runs a model as it is written, on symbolic numbers, and replay runs it on plain ones.
   The prover cannot follow a loop over a string of unknown content. So a model with such a loop has a
   second face, under `__heapwright_abstract` or `__heapwright_vague`, which has no loop and allows all
   that the first face does:

       int model_atoi(const char *text) {
           if (__heapwright_vague(text)) return strlen(text), __heapwright_any();
           ...the loop...
       } */
#pragma once
#include <stddef.h>

/* Inputs. A function `TYPE __heapwright_input_SOURCE(void)`, which a model declares, returns any number
   of its type, and a counterexample lists it under that name. `__VERIFIER_assume` narrows it. */
void __VERIFIER_assume(int);
/* A number that is not modelled: a proof covers every value, and no counterexample depends on it. */
long long __heapwright_any(void);
/* A number from `low` to `high`, which are in order, with no case split. The one nearest to 0 is preferred.
   A counterexample lists it under the literal `source`; with "" it is not modelled. A source that starts with
   "unusual " is a liberty of the specification, for which 0 is what glibc does; traces leave out its zeros. */
long long __heapwright_between(const char *source, long long low, long long high);
/* The same number, with a case for each of its values. */
size_t __heapwright_pin(size_t number);
/* The same number, which arithmetic keeps in this range, though the engines do not see that. */
long long __heapwright_bounded(long long number, long long low, long long high);
/* For second faces: any place from `first` to `last`, which are in order in one block. The prover relates such a
   place to others more easily than a pointer plus a number. */
char *__heapwright_somewhere(const void *first, const void *last);
/* The most bytes that a string or an input may have. */
size_t __heapwright_longest(void);
/* A new string of any length and content, which never leaks. Its bytes are chosen when they are first
   read. `source` is a literal, under which a counterexample lists the string. */
char *__heapwright_text(const char *source);
char *__heapwright_short_text(const char *source, size_t most);
/* A new array of `count` such strings and then NULL, as `argv` is. */
char **__heapwright_texts(const char *source, int count);
/* In the prover only: the strings of such an array are permuted in any way. */
void __heapwright_shuffle(char **texts, int count);

/* Verdicts. The arguments are literals; `{}` in a message stands for the user's call. */
_Noreturn void __heapwright_fault(const char *id, const char *message);
_Noreturn void __heapwright_unmodelled(const char *reason);
void __heapwright_assumes(const char *assumption);

/* Strings. `length` is `strnlen` in one step; `most` is -1 for no limit. */
size_t __heapwright_length(const char *text, size_t most);
/* Has the faults of `length`, but makes no case split on the length of a string that is known to end. */
void __heapwright_terminated(const char *text, size_t most);
/* 1 in the prover, or 2 if it counts the characters of strings; else 0. */
int __heapwright_abstract(void);
/* 1 in the prover unless it knows each byte of the string, else 0. */
int __heapwright_vague(const char *text);
int __heapwright_vague_bytes(const void *start, size_t size);
/* Tells a prover that counts characters that this one is not in the range. */
void __heapwright_lacks(const char *start, const char *end, int character);
/* Writes `length` bytes that are not modelled and not zero, and then a zero. */
void __heapwright_string(char *to, size_t length);

/* Ranges. The first two check that the range may be read, or written, and change nothing. */
void __heapwright_readable(const void *start, size_t size);
void __heapwright_writable(void *start, size_t size);
/* Writes bytes that are not modelled. */
void __heapwright_havoc(void *start, size_t size);
/* The bytes from here to the end of the block, or of the array that the pointer is bound to. It is 0 for
   anything that may not be written. */
size_t __heapwright_room(const void *start);
/* Whether this is a function, or lies in a block that holds the address of one. A run gives up here if
   the block has ended. */
int __heapwright_shows_function(const void *address);
/* Whether the two ranges share a byte. */
int __heapwright_overlap(const void *one, size_t size, const void *other, size_t other_size);

/* Blocks. `extent` is the size of a block from `malloc`; any other pointer is an invalid free. */
size_t __heapwright_extent(void *block);
/* Gives `old` the size and the content of `block`, which is new and is not used again. Returns `old`. */
void *__heapwright_replace(void *old, void *block);
/* A block of zeros that is the library's own, such as a stream. It never leaks, and is not for `free`. */
void *__heapwright_object(size_t size);
/* The same, but the program may read and write it too. */
void *__heapwright_buffer(size_t size);
/* 1 for the start of such a block, -1 if it has been disposed of, and 0 for any other value. */
int __heapwright_is_object(const void *address);
void __heapwright_dispose(void *object);
/* States that a new block from `malloc` lies at a multiple of this power of two. */
void __heapwright_aligned(void *block, size_t alignment);

/* Jumps. The first notes the call of the present model in two `int`s; the second returns from that call again. */
void __heapwright_jump_mark(int *place);
void __heapwright_jump(const int *place, int value);

/* Floating point. `TYPE __heapwright_float_OPERATION(...)`, which a model declares, is a `Calculate`.
   Digits at the end of the name are ignored, so that each type can have its own declaration. */
