/* Random numbers are inputs. But a seed that comes again repeats its numbers, which no input would, so
   from then on they are not modelled. */
#include "model.h"

int __heapwright_input_rand(void);

static _Bool has_drawn, was_seeded_again, may_repeat;
static unsigned last_seed = 1;

void model_srand(unsigned seed) {
    if (has_drawn) {
        may_repeat = was_seeded_again || seed == last_seed;
        was_seeded_again = 1;
    }
    last_seed = seed;
}

/* Every engine knows this kind of input. */
int model_rand(void) {
    has_drawn = 1;
    int number = may_repeat ? (int)__heapwright_any() : __heapwright_input_rand();
    __VERIFIER_assume(number >= 0);
    return number;
}

long model_random(void) { return model_rand(); }

int model_rand_r(unsigned *seed) {
    __heapwright_readable(seed, sizeof *seed);
    *seed = __heapwright_any();
    return __heapwright_between("", 0, RAND_MAX);
}

void model_srand48(long seed) { may_repeat = may_repeat || has_drawn; }

#define DRAW(Result, name, low) \
    Result model_##name(void) { \
        has_drawn = 1; \
        return may_repeat ? __heapwright_between("", low, RAND_MAX) : __heapwright_between(#name, low, RAND_MAX); \
    }
DRAW(long, lrand48, 0)
DRAW(long, mrand48, -RAND_MAX - 1)

double __heapwright_input_real(void);
double model_drand48(void) { return __heapwright_input_real(); }
