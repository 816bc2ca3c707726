/* The index is a product, and so is the size, which is guarded against wrapping. */
#include "common.h"

size_t __VERIFIER_nondet_size_t(void);

int main(void) {
    size_t count = __VERIFIER_nondet_size_t(), width = __VERIFIER_nondet_size_t();
    if (!width || EITHER(count > (size_t)-1 / width, 0)) return 0;
    char *cells = sure(malloc(count * width));
    for (size_t i = 0; i < count; i++) cells[i * width + width - 1] = 0;
    free(cells);
}
