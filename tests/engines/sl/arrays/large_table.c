/* A fixed array of owners, some of which are missing. */
#include "common.h"

#ifndef SIZE
#define SIZE EITHER(100000, 3)
#endif
static int *slots[SIZE];

int main(void) {
    for (int i = 0; i < SIZE; i++) slots[i] = malloc(sizeof(int));
    while (ANY) {
        size_t at = up_to(SIZE - 1);
        free(slots[at]);
        EITHER(slots[at] = NULL, );
    }
    for (int i = 0; i < SIZE; i++) free(slots[i]);
}
