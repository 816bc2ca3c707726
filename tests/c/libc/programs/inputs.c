/* Programs that give a string of any length only to the library. */
#include "common.h"

int number_ok(int argc, char **argv) {
    int a[10] = {0}, n = argc > 1 ? atoi(argv[1]) : 0;
    return n >= 0 && n < 10 ? a[n] : 0;
}
int number_is_positive_bad(int argc, char **argv) {
    int a[10] = {0}, n = argc > 1 ? atoi(argv[1]) : 0;
    return n < 10 ? a[n] : 0; // invalid-deref
}
int number_is_no_year_bad(int argc, char **argv) { assert(argc < 2 || atol(argv[1]) != 2027); } // assertion

int end_of_number_ok(int argc, char **argv) {
    char *end;
    if (argc < 2) return 1;
    errno = 0;
    long n = strtol(argv[1], &end, 0);
    if (errno || end == argv[1] || *end) return strlen(end) > 1;
    return n > 0 && strtod(argv[1], &end) > 0 && *end;
}
int past_end_of_number_bad(int argc, char **argv) {
    char *end;
    if (argc < 2) return 1;
    strtoul(argv[1], &end, 10);
    return end[1]; // invalid-deref
}

int comparisons_ok(int argc, char **argv) {
    int verbose = 0;
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "-v") || !strncasecmp(argv[i], "--verb", 6) || !strcmp(argv[i], argv[0])) verbose = 1;
    return verbose;
}
int prefix_ok(int argc, char **argv) { return argc > 1 && !strncmp(argv[1], "--size=", 7) ? atoi(argv[1] + 7) : 0; }
int whole_word_ok(int argc, char **argv) { return argc > 1 && !strcmp(argv[1], "add") ? argv[1][2] : 0; }
int prefix_too_short_bad(int argc, char **argv) { return argc > 1 && !strncmp(argv[1], "-s=", 2) ? atoi(argv[1] + 3) : 0; } // invalid-deref
int word_bad(int argc, char **argv) { assert(argc < 2 || strcmp(argv[1], "secret")); } // assertion

int searches_ok(int argc, char **argv) {
    const char *slash = strrchr(argv[0], '/'), *name = slash ? slash + 1 : argv[0];
    const char *equals = strchr(name, '='), *suffix = strstr(name, ".exe"), *mark = strpbrk(name, ",;");
    if (equals && !strlen(equals + 1)) return 1;
    if (suffix && suffix[4]) return 2;
    return mark ? mark[1] : name[strspn(name, " ")] + name[strcspn(name, "\n")];
}
int search_always_finds_bad(int argc, char **argv) { return strchr(argv[0], '=')[1]; } // invalid-deref
int two_past_a_match_bad(int argc, char **argv) { char *at = strchr(argv[0], '='); return at ? at[2] : 0; } // invalid-deref

int copies_ok(int argc, char **argv) {
    char small[8], *copy = strdup(argv[0]);
    if (!copy) return 1;
    strncpy(small, copy, sizeof small - 1);
    small[sizeof small - 1] = 0;
    size_t length = strlen(small) + strlcpy(small, copy, sizeof small);
    free(copy);
    return length > strlen(small);
}
int joined_ok(int argc, char **argv) {
    if (argc < 3) return 1;
    char *both = malloc(strlen(argv[1]) + 2 + strlen(argv[1]));
    if (!both) return 1;
    strcat(strcat(strcpy(both, argv[1]), "/"), argv[1]);
    free(both);
}
int copy_lacks_a_byte_bad(int argc, char **argv) {
    char *copy = malloc(strlen(argv[0]));
    if (copy) strcpy(copy, argv[0]); // invalid-deref
    free(copy);
}

int tokens_ok(int argc, char **argv) {
    char *copy = strdup(argv[0]);
    size_t longest = 0;
    if (!copy) return 1;
    for (char *word = strtok(copy, " ,"); word; word = strtok(NULL, " ,"))
        if (strlen(word) > longest) longest = strlen(word);
    free(copy);
    return longest > 9;
}
int fields_ok(int argc, char **argv) {
    char *copy = strdup(argv[0]), *rest = copy, *field;
    int last = 0;
    while ((field = strsep(&rest, ":"))) last = atoi(field);
    free(copy);
    return last;
}
int cut_ok(int argc, char **argv) {
    char *copy = strdup(argv[0]), *equals = copy ? strchr(copy, '=') : NULL;
    if (equals) *equals = 0, atoi(equals + 1), strlen(copy);
    free(copy);
}
int three_tokens_at_most_bad(int argc, char **argv) {
    char *words[3];
    int count = 0;
    for (char *word = strtok(argv[0], " "); word; word = strtok(NULL, " ")) words[count++] = word; // invalid-deref
}

int options_ok(int argc, char **argv) {
    int option, size = 0, verbose = 0;
    const char *name = "out";
    while ((option = getopt(argc, argv, "vn:o:d::")) != -1) {
        switch (option) {
        case 'v': verbose = 1; break;
        case 'n': size = atoi(optarg); break;
        case 'o': name = optarg; break;
        case 'd': size = optarg ? atoi(optarg) : 1; break;
        default: return 2;
        }
    }
    for (int i = optind; i < argc; i++) verbose |= !strcmp(argv[i], name);
    return verbose && size;
}
int long_options_ok(int argc, char **argv) {
    static int quiet;
    static const struct option words[] = {{"size", 1, NULL, 's'}, {"quiet", 0, &quiet, 1}, {"help", 0, NULL, 'h'}, {0}};
    int option, index, size = 0;
    while ((option = getopt_long(argc, argv, "s:h", words, &index)) != -1) {
        if (option == 's') size = atoi(optarg);
        else if (option) return 2;
    }
    return optind < argc ? strlen(argv[optind]) > 0 : size;
}
int option_lacks_its_colon_bad(int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "vn")) != -1;)
        if (option == 'n') return atoi(optarg); // invalid-deref
}
int operand_is_missing_bad(int argc, char **argv) {
    if (argc < 2) return 2;
    while (getopt(argc, argv, "v") != -1) {}
    return strlen(argv[optind]); // invalid-deref
}
