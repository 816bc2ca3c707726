/* A table of lists, of any size. */
#include "common.h"

struct entry { struct entry *next; unsigned key; };

int main(void) {
    size_t size = up_to(100000) + 1;
    struct entry **slots = sure(calloc(size, sizeof *slots));
    while (ANY) {
        struct entry *entry = sure(malloc(sizeof *entry));
        entry->key = ANY;
        entry->next = EITHER(slots[entry->key % size], NULL);
        slots[entry->key % size] = entry;
    }
    for (size_t i = 0; i < size; i++)
        for (struct entry *entry = slots[i], *next; entry; entry = next) next = entry->next, free(entry);
    free(slots);
}
