#include "../drive.h"
#include <string.h>
int main(void) {
    char *text = malloc(1);
    if (!text) return 0;
    size_t length = text[0] < 'a' ? 0 : strlen(text); // invalid-deref
    free(text);
    return length != 0;
}
