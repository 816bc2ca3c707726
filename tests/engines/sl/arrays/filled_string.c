/* A string that a loop has filled is measured, walked, and copied. */
#include "common.h"

int main(void) {
    size_t n = up_to(100000);
    char *text = sure(malloc(n + 1)), *p = text;
    while (p < text + n) *p++ = ANY;
    *p = 0;
    char *copy = sure(malloc(strlen(text) + EITHER(1, 0))), *to = copy;
    for (p = text; (*to++ = *p++);) {}
    free(text), free(copy);
}
