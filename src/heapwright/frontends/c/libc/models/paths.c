/* The parts of a path. POSIX's two functions may write to their argument, or return a string of their own. */
#include "model.h"

/* GNU's. */
const char *model_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The length of the path without the slashes, or without the other characters, at its end. */
static size_t trimmed(const char *path, size_t length, int of_slashes) {
    while (length && (path[length - 1] == '/') == of_slashes) length--;
    return length;
}

/* Either function may write to the path and return a part of it, or return a constant. */
static char *any_part(char *path) {
    size_t length = UP_TO(strlen(path));
    path[length] = 0;
    return __heapwright_any() ? "." : path + UP_TO(length);
}

char *model___xpg_basename(char *path) {
    if (!path) return ".";
    if (__heapwright_vague(path)) return any_part(path);
    size_t length = strlen(path), end = trimmed(path, length, 1);
    if (!end) return length ? path + length - 1 : ".";
    if (end < length) path[end] = 0;
    return path + trimmed(path, end, 0);
}

char *model_dirname(char *path) {
    if (!path) return ".";
    if (__heapwright_vague(path)) return any_part(path);
    size_t length = strlen(path), name_end = trimmed(path, length, 1);
    size_t slashes_end = name_end ? trimmed(path, name_end, 0) : length;
    if (!slashes_end) return ".";
    size_t end = trimmed(path, slashes_end, 1);
    if (!end) end = slashes_end == 2 && !UNUSUAL("dirname", 0, 1) ? 2 : 1; /* `//` may be a root of its own. */
    path[end] = 0;
    return path;
}
