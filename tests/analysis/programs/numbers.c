/* Numbers that nothing tests, and numbers that reach a test by a long way. */
#include <assert.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
#define FOUR(step) step(a) step(b) step(c) step(d)
#define PAYLOAD(name) if (ANY) cell->name = 1; else cell->name = 2;
#define FLAG(name) if (ANY) name++;

struct tag { int kind; };
struct node { struct node *next; int a, b, c, d; struct tag tag; };
static int last;

int payloads(void) {
    struct node *list = NULL;
    int a = 0, b = 0, c = 0, d = 0;
    while (ANY) {
        struct node *cell = malloc(sizeof *cell);
        if (!cell) break;
        cell->next = list;
        list = cell;
        FOUR(PAYLOAD) FOUR(FLAG)
    }
    for (struct node *rest; list; list = rest) { rest = list->next; free(list); }
    return a + b + c + d;
}

static int same(int number) { return number; }
static int kind_of(struct tag *tag) { return tag->kind; }
static int first(int *numbers) { return *numbers; }

void tested(void) {
    int (*indirect)(int) = same, one = 1;
    struct node *cell = malloc(sizeof *cell);
    if (!cell) return;
    cell->tag.kind = same(one);
    cell->a = indirect(kind_of(&cell->tag));
    while (ANY) {}
    last = first(&cell->a);
    assert(last == 1);
    free(cell);
}
