/* A list, and beside it one function that is hard or faulty. With SHARED, that function is handed a node. */
#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

int __VERIFIER_nondet_int(void);
void external(void *);
void later(void (*)(void));

struct node { struct node *next; int key; };
struct vertex { struct vertex *one, *other, *all; };

static struct node *push(struct node *list) {
    struct node *node = malloc(sizeof *node);
    if (!node) abort();
    node->next = list;
    node->key = 1;
    return node;
}

static int parity(struct node *list) {
    int bits = 0;
    for (; list; list = list->next) bits ^= list->key;
    return bits;
}

static void drop(struct node *list) {
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
}

static int table[4], place;

static void mark(void) { table[place] = 1; }

int hard(int *number) {
#if defined ASSEMBLY
    __asm__ volatile("cpuid");
#elif defined NO_BODY
    external(number);
#elif defined JUMP
    jmp_buf start;
    if (!setjmp(start)) longjmp(start, 1);
#elif defined HIDDEN_CALL
    __asm__ volatile("cpuid" : : "r"((place = 4, mark(), 0)));
#elif defined CALLBACK
    later(mark);
#elif defined GRAPH
    struct vertex *all = NULL, *any;
    while (__VERIFIER_nondet_int()) {
        struct vertex *new = calloc(1, sizeof *new);
        if (!new) abort();
        new->all = all;
        all = new;
        for (any = all; any->all && __VERIFIER_nondet_int();) any = any->all;
        new->one = any;
        for (any = all; any->all && __VERIFIER_nondet_int();) any = any->all;
        any->other = new;
    }
    for (; all; all = any) {
        any = all->all;
        free(all);
    }
#elif defined TWO_FAULTS
    int pair[2] = {0}, index = __VERIFIER_nondet_int();
    int *maybe = __VERIFIER_nondet_int() ? pair : NULL;
    if (index < 0 || index > 2) return 0;
    pair[index] = 1; /* bounds */
    pair[index] = 2;
    *maybe = 3; /* null */
    *maybe = 4;
#elif defined LEAK
    if (!malloc(1)) abort();
#endif
    return *number;
}

int main(void) {
    struct node *list = NULL;
    int own = 0;
    while (__VERIFIER_nondet_int()) list = push(list);
#ifdef SHARED
    if (list) hard(&list->key);
#else
    hard(&own);
#endif
    mark();
    own = parity(list);
    drop(list);
    return 0;
}
