/* A `memset` of no bytes writes no terminator. */
#include <string.h>

int __VERIFIER_nondet_int(void);

int main(void) {
    int i = __VERIFIER_nondet_int();
    if (i < 1 || i > 7) return 0;
    int count = __VERIFIER_nondet_int();
    if (count < 0 || count > 1) return 0;
    char text[8];
    memset(text, 'a', sizeof text);
    memset(text + i, 0, count);
    return strlen(text) == 0;
}
