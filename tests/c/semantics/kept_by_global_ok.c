#include "../drive.h"
static int *kept;
int main(void) {
    int *local = NEW(int);
    kept = NEW(int);
    if (ANY) exit(0); /* `local` is dead here, and still a root. */
    free(local);
    return 0;
}
