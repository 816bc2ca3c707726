/* The last pointer is in the array twice after the `memmove`. */
#include <stdlib.h>
#include <string.h>

int __VERIFIER_nondet_int(void);

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 2 || n > 50) return 0;
    int *cells[50];
    for (int i = 0; i < n; i++) cells[i] = malloc(sizeof(int));
    free(cells[0]);
    memmove(cells, cells + 1, (n - 1) * sizeof *cells);
    for (int i = 0; i < n; i++) free(cells[i]);
}
