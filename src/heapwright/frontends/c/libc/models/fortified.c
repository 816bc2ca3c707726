/* What `_FORTIFY_SOURCE` makes of a call: the last argument is the room that the compiler sees. */
#include "model.h"

static void fits(size_t needed, size_t room) {
    if (needed > room) MISUSE("writes more than the size of its destination");
}

#define SIZED(name, Second) \
    void *model___##name##_chk(void *to, Second second, size_t size, size_t room) { \
        return fits(size, room), name(to, second, size); \
    }
#define WHOLE(name, needed) \
    char *model___##name##_chk(char *to, const char *from, size_t room) { return fits(needed, room), name(to, from); }

SIZED(memcpy, const void *)
SIZED(memmove, const void *)
SIZED(mempcpy, const void *)
SIZED(memset, int)
SIZED(strncpy, const char *)
SIZED(stpncpy, const char *)
WHOLE(strcpy, strlen(from) + 1)
WHOLE(stpcpy, strlen(from) + 1)
WHOLE(strcat, strlen(to) + strlen(from) + 1)

char *model___strncat_chk(char *to, const char *from, size_t most, size_t room) {
    return fits(strlen(to) + strnlen(from, most) + 1, room), strncat(to, from, most);
}

void model___explicit_bzero_chk(void *to, size_t size, size_t room) { fits(size, room), memset(to, 0, size); }
