#include "../drive.h"
int main(void) {
    char *text = "fixed";
    text[0] = 0; // invalid-deref
    return 0;
}
