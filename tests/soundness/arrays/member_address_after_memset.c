/* The assertion fails: a member keeps its address when its array is cleared. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

int __VERIFIER_nondet_int(void);

struct entry { char name[8]; char *value; } table[10];
struct note { struct note *next; char *name; } *notes;

int main(void) {
    int i = __VERIFIER_nondet_int();
    if (i < 0 || i > 9) return 0;
    notes = calloc(1, sizeof *notes);
    if (!notes) return 0;
    notes->name = table[i].name;
    memset(table, 0, sizeof table);
    while (__VERIFIER_nondet_int()) {}
    assert(notes->name != (char *)&table[i]);
}
