#include "../drive.h"
int main(void) {
    char *copy = must(malloc(strlen("text")));
    strcpy(copy, "text"); // invalid-deref
    free(copy);
    return 0;
}
