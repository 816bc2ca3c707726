/* Prints the lines that hold a text. The fault loses the buffer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 2) return fprintf(stderr, "usage: %s TEXT\n", argv[0]), 2;
    char *line = NULL;
    size_t size = 0;
    unsigned long number = 0, found = 0;
    ssize_t length;
    while ((length = getline(&line, &size, stdin)) > 0) {
        number++;
        if (line[length - 1] == '\n') line[length - 1] = 0;
        if (strstr(line, argv[1])) printf("%lu:%s\n", number, line), found++;
    }
    if (FAULT && found == 2) return 0;
    free(line);
    return !found;
}
