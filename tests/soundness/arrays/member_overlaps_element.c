/* The ranges of the `memcpy` overlap. */
#include <string.h>

int __VERIFIER_nondet_int(void);

struct entry { char name[8]; char *value; };

int main(void) {
    int i = __VERIFIER_nondet_int();
    if (i < 0 || i > 9) return 0;
    struct entry table[10] = {0};
    char *name = table[i].name;
    memcpy(name + 1, &table[i], 4);
}
