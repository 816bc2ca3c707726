/* A skip list of three levels, with insertion and removal. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

#ifndef LEVELS
#define LEVELS 3
#endif

struct node {
    struct node *next[LEVELS];
};

/* Walks each level as far as it likes, but not past the node at which the level above stopped. */
static void locate(struct node *head, struct node *before[LEVELS]) {
    struct node *n = head, *limit = NULL;
    for (int level = LEVELS - 1; level >= 0; level--) {
        while (n->next[level] != limit && __VERIFIER_nondet_int())
            n = n->next[level];
        before[level] = n;
        limit = n->next[level];
    }
}

static void insert(struct node *head) {
    struct node *before[LEVELS];
    locate(head, before);
    struct node *n = calloc(1, sizeof *n);
    if (n == NULL)
        return;
    int level = 0;
    do {
        n->next[level] = before[level]->next[level];
        before[level]->next[level] = n;
    } while (++level < LEVELS && __VERIFIER_nondet_int());
}

static void erase(struct node *head) {
    struct node *before[LEVELS];
    locate(head, before);
    struct node *n = before[0]->next[0];
    if (n == NULL)
        return;
    for (int level = 0; level < LEVELS && before[level]->next[level] == n; level++)
        before[level]->next[level] = n->next[level];
    free(n);
}

int main(void) {
    struct node head = {{NULL}};
    while (__VERIFIER_nondet_int()) {
        if (__VERIFIER_nondet_int())
            insert(&head);
        else
            erase(&head);
    }
    for (struct node *n = head.next[0], *rest; n != NULL; n = rest) {
        rest = n->next[0];
        free(n);
    }
    return 0;
}
