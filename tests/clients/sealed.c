#include <stdlib.h>

struct node { struct node *next; int key; };
struct stack { struct node *top; int is_sealed; };

struct stack *stack_new(void) { return calloc(1, sizeof(struct stack)); }

void stack_push(struct stack *s, int key) {
    struct node *n = malloc(sizeof *n);
    if (!n) return;
    *n = (struct node){s->top, key};
    s->top = n;
}

void stack_seal(struct stack *s) {
    s->is_sealed = 1;
    __asm__("cpuid");
}

/* It fails on an empty stack that is sealed. */
int stack_top(struct stack *s) { return s->is_sealed ? s->top->key : 0; }

void stack_free(struct stack *s) {
    for (struct node *n; (n = s->top); free(n)) s->top = n->next;
    free(s);
}
