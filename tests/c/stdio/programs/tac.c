/* Prints its lines from the last to the first. The fault keeps the buffer of `getline` for a copy. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct line { char *text; struct line *next; };

int main(void) {
    struct line *lines = NULL;
    char *buffer = NULL;
    size_t size = 0;
    while (getline(&buffer, &size, stdin) != -1) {
        struct line *line = malloc(sizeof *line);
        if (!line) break;
        if (!(line->text = FAULT ? buffer : strdup(buffer))) {
            free(line);
            break;
        }
        line->next = lines;
        lines = line;
    }
    free(buffer);
    while (lines) {
        struct line *next = lines->next;
        fputs(lines->text, stdout);
        free(lines->text), free(lines);
        lines = next;
    }
}
