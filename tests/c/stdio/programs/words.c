/* Counts how often each word comes. The fault forgets a word's terminator. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct word { char *text; unsigned count; struct word *next; };

static struct word *add(struct word *words, const char *text) {
    for (struct word *each = words; each; each = each->next)
        if (!strcmp(each->text, text)) return each->count++, words;
    struct word *added = malloc(sizeof *added);
    if (!added || !(added->text = malloc(strlen(text) + !FAULT))) exit(1);
    strcpy(added->text, text);
    added->count = 1;
    added->next = words;
    return added;
}

int main(void) {
    struct word *words = NULL;
    char text[32];
    while (scanf("%31s", text) == 1) words = add(words, text);
    while (words) {
        struct word *next = words->next;
        printf("%4u %s\n", words->count, words->text);
        free(words->text), free(words);
        words = next;
    }
}
