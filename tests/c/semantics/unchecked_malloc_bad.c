#include "../drive.h"
int main(void) {
    int *p = malloc(sizeof *p);
    *p = 1; // invalid-deref
    free(p);
    return 0;
}
