/* Names in the file system. Other processes share it, so no answer says anything about the next. */
#include "streams.h"

#define LONGEST_NAME 255
#define LONGEST_PATH 4095
enum { REGULAR = 8, LINK = 10, KIND = 010000 };

/* Of glibc's `struct stat`: its size, and where `st_mode` and `st_size` are. */
#if defined(__x86_64__) && defined(__LP64__)
enum { STATUS_SIZE = 144, MODE = 24, SIZE = 48 };
#elif defined(__LP64__) && (defined(__aarch64__) || defined(__riscv))
enum { STATUS_SIZE = 128, MODE = 16, SIZE = 48 };
#else
enum { STATUS_SIZE, MODE, SIZE };
#endif

struct entry {
    unsigned long inode;
    long offset;
    unsigned short size;
    unsigned char kind;
    char name[LONGEST_NAME + 1];
};

struct folder {
    int kind;
    struct entry *entry;
};

static int try(const char *path) {
    STRING(path);
    if (!*path) REFUSE(ENOENT, -1);
    if (!OUTCOME(0, 1)) return 0;
    return SET_ANY_ERRNO(ENOENT), -1;
}

int model_remove(const char *path) { return try(path); }
int model_access(const char *path, int mode) { return try(path); }
int model_rename(const char *old, const char *path) { return STRING(old), try(path); }
int model_system(const char *command) { return command ? STRING(command), MAY_FAIL(), OUTCOME(-1, 0xffff) : OUTCOME(0, 1); }

/* Without a buffer it allocates one. After a failure the buffer's content is not specified. */
char *model_realpath(const char *path, char *to) {
    if (!path) REFUSE(EINVAL, NULL);
    if (try(path)) return to && UNUSUAL("realpath", 0, 1) ? __heapwright_havoc(to, LONGEST_PATH + 1), NULL : NULL;
    const char *rest = __heapwright_short_text("realpath", LONGEST_PATH - 1);
    if (!to && !(to = malloc(strlen(rest) + 2))) return NULL;
    return strcpy(to + 1, rest), to[0] = '/', to;
}

/* It stores no terminator. */
ptrdiff_t model_readlink(const char *path, char *to, size_t size) {
    if (try(path)) return -1;
    if (!size) REFUSE(EINVAL, -1);
    const char *target = __heapwright_short_text("readlink", LONGEST_PATH);
    size_t length = strnlen(target, size);
    __VERIFIER_assume(length > 0);
    return memcpy(to, target, length), length;
}

char *model_mkdtemp(char *pattern) {
    size_t length = strlen(pattern);
    if (length < 6) REFUSE(EINVAL, NULL);
    __heapwright_string(pattern + length - 6, 6);
    return try(pattern) ? NULL : pattern;
}

static void describe(char *status, unsigned mode, long size) {
    if (!STATUS_SIZE) __heapwright_unmodelled("`struct stat` is not modelled for this data model");
    __heapwright_havoc(status, STATUS_SIZE);
    *(unsigned *)(status + MODE) = mode, *(long *)(status + SIZE) = size;
}

/* The kinds of file are 1 and the even numbers up to 12. */
static int any_kind(int follows_links) {
    int kind = REGULAR + OUTCOME(1 - REGULAR, 12 - REGULAR);
    __VERIFIER_assume(kind != 3), __VERIFIER_assume(kind != 5), __VERIFIER_assume(kind != 7);
    __VERIFIER_assume(kind != 9), __VERIFIER_assume(kind != 11);
    if (follows_links) __VERIFIER_assume(kind != LINK);
    return kind;
}

static int describe_path(const char *path, char *status, int follows_links) {
    if (try(path)) return -1;
    unsigned mode = KIND * any_kind(follows_links) + OUTCOME(0, KIND - 1);
    return describe(status, mode, OUTCOME(0, __heapwright_longest())), 0;
}

int model_stat(const char *path, char *status) { return describe_path(path, status, 1); }
int model_lstat(const char *path, char *status) { return describe_path(path, status, 0); }

int model_fstat(int number, char *status) {
    struct descriptor *found = __heapwright_abstract() ? NULL : __find_descriptor(number);
    if ((!found && !__heapwright_abstract()) || FAILS(EIO)) return -1;
    long size = found ? __size_of(found->file) : ANY(0, __heapwright_longest());
    int is_plain = found && found->file->is_exact && found->file->is_sized;
    return describe(status, is_plain ? KIND * REGULAR + OUTCOME(0, KIND - 1) : ANY(KIND, 13 * KIND - 1), size), 0;
}

struct folder *model_opendir(const char *path) {
    if (try(path)) return NULL;
    struct folder *folder = __heapwright_object(sizeof *folder);
    folder->kind = FOLDER, folder->entry = __heapwright_buffer(sizeof *folder->entry);
    return folder;
}

static void check(struct folder *folder) {
    int found = __heapwright_is_object(folder);
    if (found < 0) MISUSE("uses a directory stream that was closed");
    if (!found || folder->kind != FOLDER) MISUSE("is given something that is no directory stream");
}

/* Each call overwrites the entry that the last one gave. */
struct entry *model_readdir(struct folder *folder) {
    check(folder);
    if (!OUTCOME(0, 1)) return MAY_FAIL(), NULL;
    struct entry *entry = folder->entry;
    size_t length = OUTCOME(1, LONGEST_NAME);
    __heapwright_havoc(entry, offsetof(struct entry, kind));
    entry->kind = OUTCOME(0, 14);
    if (__heapwright_abstract()) return __heapwright_string(entry->name, length), entry;
    length = __heapwright_pin(length);
    for (size_t index = 0; index < length; index++) {
        int byte = 'a' + OUTCOME(-128 - 'a', 127 - 'a');
        __VERIFIER_assume(byte != 0), __VERIFIER_assume(byte != '/');
        ((signed char *)entry->name)[index] = byte;
    }
    return entry->name[length] = 0, entry;
}

void model_rewinddir(struct folder *folder) { check(folder), OUTCOME(0, 0); }

int model_closedir(struct folder *folder) {
    check(folder);
    __heapwright_dispose(folder->entry), __heapwright_dispose(folder);
    return OUTCOME(0, 1) ? SET_ANY_ERRNO(EINTR), -1 : 0;
}
