/* Each `uncleaned_` function ends with a block allocated, and each `overflows_` one overflows. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
struct node { struct node *next; int key; };
static struct node *kept;

static struct node *list(void) {
    struct node *x = NULL, *n;
    while (ANY && (n = malloc(sizeof *n))) { n->next = x; n->key = 0; x = n; }
    return x;
}
static void drop(struct node *x) { for (struct node *n; x; x = n) { n = x->next; free(x); } }

void fine(void) { drop(list()); }
void uncleaned_global(void) { kept = list(); }
void uncleaned_at_abort(void) { struct node *x = list(); if (ANY) abort(); drop(x); }
void uncleaned_and_long_lost(void) { list(); while (ANY) {} drop(list()); }
void uncleaned_tail(void) { struct node *x = list(); if (x && x->next) x->next->next = NULL; while (ANY) {} drop(x); }
void overflows_counter(void) { for (int n = 0; ANY; n++) {} }
void overflows_downwards(void) { for (long n = 0; ANY; n -= 3) {} }
void overflows_key(void) { struct node *x = list(); while (ANY) for (struct node *p = x; p; p = p->next) p->key++; drop(x); }
void overflows_product(void) { for (int n = 1; ANY; n *= 2) {} }
void overflows_negation(void) { int n = ANY; if (n < 0) n = -n; }
void overflows_quotient(void) { int n = ANY, m = -1; n /= m; }
