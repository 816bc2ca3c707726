/* The buffer leaks if the slot that is cleared was the only one. */
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

char *slots[100];

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 1 || n > 100) return 0;
    int k = __VERIFIER_nondet_int();
    if (k < 0 || k > n - 1) return 0;
    char *buffer = malloc(100);
    if (!buffer) return 0;
    for (int i = 0; i < n; i++) slots[i] = buffer + i;
    slots[k] = NULL;
}
