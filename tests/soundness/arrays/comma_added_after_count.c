/* The second pass meets one more comma than the first counted, and writes past the fields. */
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 2) return 0;
    char *text = strdup(argv[1]);
    if (!text) return 0;
    size_t commas = 0, used = 0;
    for (char *p = text; *p; p++)
        if (*p == ',') commas++;
    if (*text) *text = ',';
    char *fields = malloc(commas + 1);
    if (!fields) abort();
    for (char *p = text; *p; p++)
        if (*p == ',') fields[used++] = 1;
    fields[used] = 0;
    free(fields);
    free(text);
}
