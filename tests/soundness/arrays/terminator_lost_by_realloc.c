/* The smaller block has no terminator. */
#include <stdlib.h>
#include <string.h>

int __VERIFIER_nondet_int(void);

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 2 || n > 50) return 0;
    char *text = malloc(n);
    if (!text) return 0;
    memset(text, 'a', n - 1);
    text[n - 1] = 0;
    if (!(text = realloc(text, n - 1))) abort();
    size_t length = strlen(text);
    free(text);
    return length == 0;
}
