/* A note on the first entry has the address of the table, which is then freed twice. */
#include <stdlib.h>
#include <string.h>

int __VERIFIER_nondet_int(void);

struct entry { char name[8]; char *value; };
struct note { struct note *next; char *name; } *notes;

int main(void) {
    struct entry *table = calloc(10, sizeof *table);
    if (!table) return 0;
    while (__VERIFIER_nondet_int()) {
        int i = __VERIFIER_nondet_int();
        struct note *note = malloc(sizeof *note);
        if (i < 0 || i > 9 || !note) abort();
        note->name = table[i].name;
        note->next = notes;
        notes = note;
        memset(table, 0, 10 * sizeof *table);
    }
    for (struct note *note = notes; note; note = note->next)
        if (note->name == (char *)table) free(table);
    free(table);
}
