/* Each element equals the pointer, so it is freed twice. */
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 2 || n > 50) return 0;
    int *cells[50], *shared = malloc(sizeof *shared);
    for (int i = 0; i < n; i++) cells[i] = shared;
    if (cells[0] == shared) free(shared);
    free(shared);
}
