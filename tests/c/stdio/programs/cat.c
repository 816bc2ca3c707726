/* Copies each file, or standard input, to standard output. The fault closes standard input twice. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

static int copy(FILE *in) {
    char block[4096];
    size_t size;
    while ((size = fread(block, 1, sizeof block, in)) > 0)
        if (fwrite(block, 1, size, stdout) != size) return -1;
    return ferror(in) ? -1 : 0;
}

int main(int argc, char **argv) {
    int status = 0;
    if (argc < 2) return copy(stdin) != 0;
    for (int i = 1; i < argc; i++) {
        FILE *in = strcmp(argv[i], "-") ? fopen(argv[i], "rb") : stdin;
        if (!in) {
            fprintf(stderr, "%s: %s: %s\n", argv[0], argv[i], strerror(errno));
            status = 1;
            continue;
        }
        if (copy(in)) perror(argv[i]), status = 1;
        if (FAULT || in != stdin) fclose(in);
    }
    return status;
}
