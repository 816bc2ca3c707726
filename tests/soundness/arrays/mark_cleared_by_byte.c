/* A vertex whose mark is cleared is queued again, and the queue overflows. */
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 2 || n > 50) return 0;
    int *seen = calloc(n, sizeof *seen), *queue = malloc(n * sizeof *queue), count = 0;
    if (!seen || !queue) abort();
    while (__VERIFIER_nondet_int()) {
        int vertex = __VERIFIER_nondet_int();
        if (vertex >= 0 && vertex < n && !seen[vertex]) {
            seen[vertex] = 1;
            queue[count++] = vertex;
        }
        if (__VERIFIER_nondet_int()) *(char *)seen = 0;
    }
    free(queue);
    free(seen);
}
