/* Counts lines, words and bytes. The fault uses a file that did not open. */
#include <ctype.h>
#include <stdio.h>

struct counts { unsigned long lines, words, bytes; };

static void count(FILE *in, struct counts *total) {
    int c, is_in_word = 0;
    while ((c = getc(in)) != EOF) {
        total->bytes++;
        if (c == '\n') total->lines++;
        if (isspace(c)) is_in_word = 0;
        else if (!is_in_word) is_in_word = 1, total->words++;
    }
}

int main(int argc, char **argv) {
    struct counts total = {0};
    if (argc == 1) count(stdin, &total);
    for (int i = 1; i < argc; i++) {
        FILE *in = fopen(argv[i], "r");
        if (!in) {
            perror(argv[i]);
            if (!FAULT) continue;
        }
        count(in, &total);
        fclose(in);
    }
    printf("%7lu %7lu %7lu\n", total.lines, total.words, total.bytes);
}
