/* A recursive call that sees only the last line overwrites the terminator of the whole text. */
#include <stdlib.h>
#include <string.h>

int __VERIFIER_nondet_int(void);

static void pad(char *line, int count) {
    if (count == 0) return;
    line[count - 1] = 'x';
    pad(line, count - 1);
}

int main(void) {
    int i = __VERIFIER_nondet_int();
    if (i < 0 || i > 9) return 0;
    int skipped = __VERIFIER_nondet_int();
    if (skipped < 0 || skipped > 5) return 0;
    char *text = malloc(80);
    if (!text) return 0;
    memset(text, 'a', 79);
    text[79] = 0;
    pad(((char (*)[8])text)[i], 8);
    size_t length = strlen(text + skipped);
    free(text);
    return length == 0;
}
