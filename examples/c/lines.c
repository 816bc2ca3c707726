/* Keeps a copy of each line in an array that grows, and prints them backwards. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char **lines = NULL, buffer[80];
    size_t count = 0, room = 0;
    while (fgets(buffer, sizeof buffer, stdin)) {
        if (count == room) {
            char **larger = realloc(lines, (room + 16) * sizeof *lines);
            if (!larger) break;
            lines = larger;
            room += 16;
        }
        if (!(lines[count] = strdup(buffer))) break;
        count++;
    }
    while (count > 0) {
        fputs(lines[--count], stdout);
        free(lines[count]);
    }
    free(lines);
}
