#include "../drive.h"
int main(void) {
    int *p = NEW(int);
    p = NEW(int); // leak
    free(p);
    return 0;
}
