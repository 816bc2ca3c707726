/* For `externals.py`. */
#include "model.h"

/* May write any bytes from `start` on, as far as its array goes. Returns how many. */
size_t model___external_write(void *start, size_t most) {
    size_t room = __heapwright_room(start);
    if (!room || !UNUSUAL("write", 0, 1)) return 0;
    if (most < room) room = most;
    __heapwright_havoc(start, room);
    return room;
}
