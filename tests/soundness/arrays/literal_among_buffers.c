/* An element may be a literal that is shorter than the buffers beside it. */
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

char *lines[50];

int main(void) {
    int width = __VERIFIER_nondet_int();
    if (width < 10 || width > 50) return 0;
    int k = __VERIFIER_nondet_int();
    if (k < 0 || k > 49) return 0;
    for (int i = 0; i < 50; i++)
        if (!(lines[i] = __VERIFIER_nondet_int() ? "x" : calloc(width, 1))) abort();
    return lines[k][width - 1];
}
