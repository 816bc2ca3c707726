/* The fault is too deep for a search, and no invariant rules it out: checking it lasts until the limit. */
#include <assert.h>

int main(void) {
    unsigned long x = 1;
    for (;;) {
        x = x * 6364136223846793005UL + 1442695040888963407UL;
        assert(x != 7);
    }
}
