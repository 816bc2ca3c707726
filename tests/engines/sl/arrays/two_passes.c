/* One pass counts the quotes, and the next doubles them. */
#include "common.h"

int main(int argc, char **argv) {
    size_t size = 1;
    for (const char *p = argv[0]; *p; p++) size += *p == '"' ? 2 : 1;
    char *quoted = sure(malloc(size)), *to = quoted;
    for (const char *p = argv[0]; *p; p++) {
        if (*p == '"' || EITHER(0, *p == '$')) *to++ = '\\';
        *to++ = *p;
    }
    *to = 0;
    free(quoted);
}
