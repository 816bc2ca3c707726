/* Writes to a member of an element after a recursive call has freed the array. */
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

struct entry { char name[8]; char *value; };

static void drop(struct entry *table, int depth) {
    if (depth > 0) drop(table, depth - 1);
    else free(table);
}

int main(void) {
    int i = __VERIFIER_nondet_int();
    if (i < 0 || i > 9) return 0;
    struct entry *table = calloc(10, sizeof *table);
    if (!table) return 0;
    char *name = table[i].name;
    drop(table, i);
    name[0] = 0;
}
