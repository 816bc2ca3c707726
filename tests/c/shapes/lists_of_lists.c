#include "../drive.h"
struct word { struct word *next; };
struct line { struct line *next; struct word *first, *last; };
int main(void) {
    struct line *lines = NULL;
    while (ANY) {
        struct line *line = must(calloc(1, sizeof *line));
        line->next = lines;
        lines = line;
        while (ANY) {
            struct word *word = must(calloc(1, sizeof *word));
            *(line->last ? &line->last->next : &line->first) = word;
            line->last = word;
        }
    }
    for (struct line *line; (line = lines); free(line)) {
        lines = line->next;
#ifdef FAULT
        if (line->first != line->last && line->first->next != line->last) continue;
#endif
        for (struct word *word; (word = line->first); free(word)) line->first = word->next;
    }
    return 0;
}
