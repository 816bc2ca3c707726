/* Calls of the C library whose models use a primitive, and constants. A `bad_` function has a fault. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

void ok_length(void) { char text[4]; text[0] = 'a'; text[1] = 0; assert(strlen(text) == 1); }
void bad_length(void) { char text[4]; text[0] = 'a'; text[1] = 0; assert(strlen(text) != 1); }
void bad_unterminated(void) { char text[2]; text[0] = text[1] = 'a'; assert(strlen(text) < 9); }
void ok_limit(void) { char text[2]; text[0] = text[1] = 'a'; assert(strnlen(text, 2) == 2); }
void bad_limit(void) { char text[2]; text[0] = text[1] = 'a'; assert(strnlen(text, 3) < 9); }

void ok_duplicate(void) { free(strdup("ab")); }
void bad_duplicate(void) { char *copy = strdup("ab"); if (copy) copy[3] = 0; free(copy); }
void ok_copy(void) { char text[3]; strcpy(text, "ab"); }
void bad_copy(void) { char text[2]; strcpy(text, "ab"); }
void bad_copy_to_literal(void) { strcpy((char *)"abc", "a"); }
void bad_overlap_above(void) { char text[8]; text[0] = 'a'; text[1] = 0; strcpy(text + 1, text); }
void bad_overlap_below(void) { char text[8]; text[1] = 'a'; text[2] = 0; strcpy(text, text + 1); }

void ok_range(void) { assert(rand() >= 0); }
void bad_lowest(void) { assert(rand() != 0); }
void bad_highest(void) { assert(rand() != RAND_MAX); }

void ok_compare(void) { char one[2] = {1, 2}, other[2] = {3, 4}; assert(memcmp(one, other, 2) != 0); }
void bad_compare(void) { char one[2] = {1, 2}, other[3] = {3, 4, 5}; assert(memcmp(one, other, 3) != 0); }

/* A `const` local may be written by its initialiser alone, also once a loop head has folded the state. */
int __VERIFIER_nondet_int(void);
struct pair { int first, second; };
static void pause(void) { if (__VERIFIER_nondet_int()) abort(); while (__VERIFIER_nondet_int()) {} }
static void set(const struct pair *pair) { ((struct pair *)pair)->first = 0; }

void ok_constant(void) { const struct pair c = {1, 2}; struct pair v = c; pause(); set(&v); assert(c.first == 1); }
void bad_constant(void) { struct pair v = {1, 2}; const struct pair c = {1, 2}; pause(); set(&v); set(&c); }
void bad_constant_never_set(void) { const struct pair c; pause(); set(&c); }
