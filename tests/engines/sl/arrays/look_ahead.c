/* Escapes are taken out in place. */
#include "common.h"

int main(void) {
    char line[100], *to = line;
    if (!fgets(line, sizeof line, stdin)) return 0;
    for (const char *p = line; *p; p++) {
        if (*p == '\\' && EITHER(p[1], 1)) p++;
        *to++ = *p;
    }
    *to = 0;
    puts(line);
}
