/* Merge sort from the bottom up, with a bin for each length. */
#include "../arrays/common.h"

struct item { struct item *next; int key; };
static struct item *merge(struct item *a, struct item *b) {
    struct item *head = NULL, **end = &head;
    while (a && b) {
        if (a->key <= b->key) { *end = a; a = a->next; } else { *end = b; b = b->next; }
        end = &(*end)->next;
    }
    *end = a ? a : b;
    return head;
}
static struct item *sort(struct item *list) {
    struct item *bin[32] = { 0 }, *run;
    int i;
    while (list) {
        run = list; list = list->next; run->next = NULL;
        for (i = 0; i < EITHER(31, 32) && bin[i]; i++) { run = merge(bin[i], run); bin[i] = NULL; }
        bin[i] = merge(bin[i], run);
    }
    for (run = NULL, i = 0; i < 32; i++) run = merge(bin[i], run);
    return run;
}
int main(void) {
    struct item *list = NULL, *it;
    while (ANY && (it = malloc(sizeof *it))) { it->key = ANY; it->next = list; list = it; }
    for (list = sort(list); list; list = it) { it = list->next; free(list); }
    return 0;
}
