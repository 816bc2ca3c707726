/* Merge sort that halves a count. */
#include "../arrays/common.h"

struct item { struct item *next; int key; };
static struct item *sort(struct item **rest, size_t n) {
    if (n == 1) { struct item *one = *rest; *rest = one->next; one->next = NULL; return one; }
    struct item *a = sort(rest, n / 2), *b = sort(rest, EITHER(n - n / 2, n / 2 + 1)), *head = NULL, **end = &head;
    while (a && b) {
        if (a->key <= b->key) { *end = a; a = a->next; } else { *end = b; b = b->next; }
        end = &(*end)->next;
    }
    *end = a ? a : b;
    return head;
}
int main(void) {
    struct item *list = NULL, *it;
    size_t n = 0;
    while (ANY && (it = malloc(sizeof *it))) { it->key = ANY; it->next = list; list = it; n++; }
    if (!n) return 0;
    for (it = sort(&list, n); it; it = list) { list = it->next; free(it); }
    return 0;
}
