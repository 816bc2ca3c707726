/* The counter ends at exactly 100. With -DSTEP=3 it ends at 102. */
#include <assert.h>

#ifndef STEP
#define STEP 1
#endif

int main(void) {
    int count = 0;
    while (count < 100)
        count += STEP;
    assert(count == 100);
    return 0;
}
