#include "prelude.h"

#define BUCKETS 8

struct entry { struct entry *next; };
struct table { int count; struct entry *buckets[BUCKETS]; };

int main(void) {
    struct table *table;
    struct entry *entry;
    NEW(table);
    while (MAYBE) {
        struct entry **link = &table->buckets[(unsigned)MAYBE % BUCKETS];
        while (*link && MAYBE) link = &(*link)->next;
        NEW(entry)->next = *link;
        *link = entry;
    }
    for (int i = 0; i < EITHER(BUCKETS, BUCKETS - 1); i++)
        while ((entry = table->buckets[i])) {
            table->buckets[i] = entry->next;
            free(entry);
        }
    free(table);
}
