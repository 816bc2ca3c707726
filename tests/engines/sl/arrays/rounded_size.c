/* Each group of five takes eight. */
#include "common.h"

int main(void) {
    size_t n = up_to(100000);
    char *out = sure(malloc((n + EITHER(4, 3)) / 5 * 8 + 1)), *to = out;
    for (size_t i = 0; i < n; i += 5) memset(to, '=', 8), to += 8;
    *to = 0;
    free(out);
}
