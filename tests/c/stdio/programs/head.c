/* Prints the first lines of a file. The fault leaves out the colon of an option. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    long lines = 10;
    int option, is_verbose = 0;
    char *end, line[256];
    while ((option = getopt(argc, argv, FAULT ? "vn" : "vn:")) != -1) {
        switch (option) {
        case 'v': is_verbose = 1; break;
        case 'n':
            lines = strtol(optarg, &end, 10);
            if (*end || lines < 0) return fprintf(stderr, "bad count: %s\n", optarg), 2;
            break;
        default: return fprintf(stderr, "usage: %s [-v] [-n COUNT] [FILE]\n", argv[0]), 2;
        }
    }
    FILE *in = optind < argc ? fopen(argv[optind], "r") : stdin;
    if (!in) return perror(argv[optind]), 1;
    if (is_verbose) printf("==> %s <==\n", optind < argc ? argv[optind] : "standard input");
    while (lines-- > 0 && fgets(line, sizeof line, in)) fputs(line, stdout);
    fclose(in);
}
