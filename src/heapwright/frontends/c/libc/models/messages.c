/* The messages for errors and signals, whose words are not specified. */
#include <errno.h>

#include "model.h"

#define LONGEST_MESSAGE 63

char *model_strerror(int code) {
    __heapwright_assumes("a message of `strerror` or `strsignal` has at most 63 bytes");
    return __heapwright_short_text("strerror", LONGEST_MESSAGE);
}

/* POSIX's `strerror_r`. */
int model___xpg_strerror_r(int code, char *to, size_t size) {
    if (strlcpy(to, model_strerror(code), size) >= size) return UNUSUAL("strerror_r", 0, 1) ? EINVAL : ERANGE;
    return UNUSUAL("strerror_r", 0, 1) ? EINVAL : 0;
}

/* GNU's, which may leave the buffer alone. */
char *model_strerror_r(int code, char *to, size_t size) {
    char *message = model_strerror(code);
    return UNUSUAL("strerror_r", 0, 1) ? strlcpy(to, message, size), to : message;
}
