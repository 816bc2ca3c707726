/* Prints one field of each line. The fault has no limit on the fields. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int wanted = argc > 1 ? atoi(argv[1]) : 1;
    char line[200], *fields[4];
    while (fgets(line, sizeof line, stdin)) {
        int count = 0;
        for (char *field = strtok(line, ",\n"); field && (FAULT || count < 4); field = strtok(NULL, ",\n"))
            fields[count++] = field;
        if (wanted >= 1 && wanted <= count) puts(fields[wanted - 1]);
    }
}
