/* A file is made in a new temporary folder just before it is opened, and both are removed right after. */
struct heapwright_file {
    const char *content;
    long length, offset, size;
    int error; /* if not 0, the errno with which reading fails at the end */
    int descriptor;
};
struct heapwright_functions {
    long (*read)(void *, char *, unsigned long);
    void *write, *seek, *close;
};
HEAPWRIGHT_LIBC(char *, mkdtemp, (char *));
HEAPWRIGHT_LIBC(int, open, (const char *, int, ...));
HEAPWRIGHT_LIBC(long, pwrite, (int, const void *, unsigned long, long));
HEAPWRIGHT_LIBC(long, read, (int, void *, unsigned long));
HEAPWRIGHT_LIBC(int, ftruncate, (int, long));
HEAPWRIGHT_LIBC(int, close, (int));
HEAPWRIGHT_LIBC(int, dup2, (int, int));
HEAPWRIGHT_LIBC(int, remove, (const char *));
HEAPWRIGHT_LIBC(void *, fopen, (const char *, const char *));
HEAPWRIGHT_LIBC(int, fileno, (void *));
HEAPWRIGHT_LIBC(void *, fopencookie, (void *, const char *, struct heapwright_functions));
extern void *heapwright_stdin __asm__("stdin");
static char heapwright_path[40];

static long heapwright_create(struct heapwright_file *file) {
    int descriptor, is_made;
    __builtin_strcpy(heapwright_path, "/tmp/heapwright-XXXXXX");
    is_made = heapwright_libc_mkdtemp(heapwright_path) != 0;
    descriptor = is_made ? heapwright_libc_open(__builtin_strcat(heapwright_path, "/XXXXXX"), 0101, 0600) : -1;
    if (descriptor < 0) __builtin_puts("the reproducer cannot make a temporary file"), heapwright_done(0);
    heapwright_libc_ftruncate(descriptor, file->size);
    heapwright_libc_pwrite(descriptor, file->content, file->length, file->offset);
    heapwright_libc_close(descriptor);
    return (long)heapwright_path;
}

static long heapwright_opened(long result) {
    char *name = __builtin_strrchr(heapwright_path, '/');
    int error = HEAPWRIGHT_ERRNO;
    heapwright_libc_remove(heapwright_path);
    heapwright_libc_remove(__builtin_strcpy(name, "/XXXXXX") - (name - heapwright_path));
    *name = 0;
    heapwright_libc_remove(heapwright_path);
    HEAPWRIGHT_ERRNO = error;
    return result;
}

static long heapwright_read(void *cookie, char *to, unsigned long size) {
    struct heapwright_file *file = (struct heapwright_file *)cookie;
    long length = heapwright_libc_read(file->descriptor, to, size);
    return length ? length : (HEAPWRIGHT_ERRNO = file->error, -1);
}

/* A stream that gives what this one does, but an error for its end. */
static long heapwright_failing(long stream, struct heapwright_file *file) {
    struct heapwright_functions functions = {heapwright_read};
    file->descriptor = heapwright_libc_fileno((void *)stream);
    return (long)heapwright_libc_fopencookie(file, "r", functions);
}

static void heapwright_redirect(struct heapwright_file *file) {
    int descriptor = heapwright_opened(heapwright_libc_open((char *)heapwright_create(file), 0));
    if (descriptor) heapwright_libc_dup2(descriptor, 0), heapwright_libc_close(descriptor);
    if (file->error) heapwright_stdin = (void *)heapwright_failing((long)heapwright_stdin, file);
}
