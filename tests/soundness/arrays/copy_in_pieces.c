/* The copy also overwrites `words[10]`, with the member behind the array, so `free` gets a number. */
#include <stdlib.h>
#include <string.h>

int __VERIFIER_nondet_int(void);

struct record { long a, b; char *names[8]; long c, d; };

int main(void) {
    int i = __VERIFIER_nondet_int();
    if (i < 0 || i > 7) return 0;
    struct record record = {0};
    char *words[12] = {0};
    record.names[i] = words[i] = NULL;
    record.c = 4096;
    memcpy(words, &record, sizeof record);
    free(words[10]);
}
