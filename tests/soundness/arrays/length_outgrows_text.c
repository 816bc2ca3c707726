/* A length is raised while its text keeps its size. */
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

struct line { struct line *next; size_t length; char *text; } *lines;

int main(void) {
    while (__VERIFIER_nondet_int()) {
        int length = __VERIFIER_nondet_int();
        if (length < 1 || length > 50) return 0;
        struct line *line = malloc(sizeof *line);
        if (!line || !(line->text = malloc(length))) abort();
        line->length = length;
        line->next = lines;
        lines = line;
    }
    for (struct line *line = lines; line; line = line->next)
        if (__VERIFIER_nondet_int()) line->length++;
    for (struct line *line = lines; line; line = line->next) line->text[line->length - 1] = 0;
}
