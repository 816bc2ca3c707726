/* Each node of a list ends in as many bytes as it says. */
#include "common.h"

struct packet { struct packet *next; size_t length; char data[]; };

int main(void) {
    struct packet *all = NULL;
    while (ANY) {
        size_t length = up_to(100000);
        struct packet *packet = sure(malloc(sizeof *packet + length));
        packet->length = length + EITHER(0, 1);
        packet->next = all;
        all = packet;
    }
    for (struct packet *next; all; all = next) {
        memset(all->data, 0, all->length);
        next = all->next;
        free(all);
    }
}
