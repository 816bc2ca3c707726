/* The length lies in front of the pointer that is handed out. */
#include "common.h"

struct header { size_t length, room; };
#define HEADER(items) ((struct header *)(items) - 1)

int main(void) {
    int *items = (int *)((struct header *)sure(calloc(1, sizeof(struct header))) + 1);
    while (ANY && HEADER(items)->room < 100000) {
        if (HEADER(items)->length == HEADER(items)->room) {
            size_t room = HEADER(items)->room + 8;
            struct header *header = sure(realloc(HEADER(items), EITHER(sizeof *header, 0) + room * sizeof *items));
            header->room = room;
            items = (int *)(header + 1);
        }
        items[HEADER(items)->length++] = 1;
    }
    free(HEADER(items));
}
