#include "../drive.h"
enum { BUCKETS = 8 };
struct entry { struct entry *next; };
int main(void) {
    struct entry *table[BUCKETS] = { NULL };
    while (ANY) {
        unsigned index = (unsigned)ANY % BUCKETS;
        struct entry *e = NEW(struct entry);
        e->next = table[index];
        table[index] = e;
    }
#ifdef FAULT
    for (int i = 1; i < BUCKETS; i++)
#else
    for (int i = 0; i < BUCKETS; i++)
#endif
        for (struct entry *e; (e = table[i]); free(e)) table[i] = e->next;
    return 0;
}
