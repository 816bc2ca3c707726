#include "../drive.h"
int main(void) {
    int *p = NEW(int), *q = p;
    free(p);
    if (ANY == 42) free(q); // invalid-free
    return 0;
}
