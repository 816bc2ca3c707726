/* Numbers. */
#include "model.h"

int __heapwright_input_rand(void);

int model_abs(int number) { return number < 0 ? -number : number; }
long model_labs(long number) { return number < 0 ? -number : number; }

int model_atoi(const char *text) {
    while (*text == ' ' || (*text >= '\t' && *text <= '\r')) text++;
    int sign = *text == '-' ? -1 : 1, number = 0;
    if (*text == '-' || *text == '+') text++;
    while (*text >= '0' && *text <= '9') number = 10 * number + (*text++ - '0');
    return sign * number;
}

int model_rand(void) {
    int number = __heapwright_input_rand();
    __VERIFIER_assume(number >= 0);
    return number;
}

long model_random(void) { return rand(); }
void model_srand(unsigned seed) {}
