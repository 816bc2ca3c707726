#include "../drive.h"
int main(void) {
    char *p = must(malloc(8));
    free(p + 1); // invalid-free
    return 0;
}
