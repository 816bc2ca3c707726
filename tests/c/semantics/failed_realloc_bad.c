#include "../drive.h"
int main(void) {
    char *p = must(malloc(4));
    p = realloc(p, 8); // leak
    free(p);
    return 0;
}
