#include <stdlib.h>

struct node { struct node *next; int key; };
struct queue { struct node *head; int length; };
int total;

static int is_long(struct node *x) {
    int n = 0;
    for (; x && n < 3; x = x->next) n++;
    return n == 3;
}

/*@ requires \list(x, next) && \valid(p) && \valid(q); ensures \list(x, next); */
void two_cells_bad(struct node *x, int *p, int *q) { if (is_long(x)) { *p = 1; *q = 0; *q = 1 / *p; } }

/*@ requires \list(x, next) && \valid(p) && \valid(q) && p == q; ensures \list(x, next); */
void said_to_be_equal_bad(struct node *x, long *p, long *q) { if (is_long(x)) { *q = 0; *p = 1 / *p; } }

/*@ requires \list(x, next) && \valid(p) && \valid(q) && \separated(p, q); ensures \list(x, next); */
void separated_ok(struct node *x, long *p, long *q) { if (is_long(x)) { *p = 1; *q = 0; *q = 1 / *p; } }

/*@ requires \list(x, next) && \valid(p) && \valid(q); ensures \list(x, next); */
void either_way_ok(struct node *x, long *p, long *q) { if (is_long(x)) { long t = *p; *p = *q; *q = t; } }

/*@ requires \list(x, next) && \valid(p) && \valid(c); ensures \list(x, next); */
void byte_of_a_link_needs(struct node *x, int *p, char *c) { *c = 1; }

/*@ requires \list(x, next) && \valid(p); ensures \list(x, next); */
int key_of_a_node_needs(struct node *x, int *p) { if (!x) return 0; x->key = 1; *p = 0; return 1 / x->key; }

/*@ requires \list(x, next) && \valid(p) && \separated(p, \nodes(x)); ensures \list(x, next); */
int key_of_a_node_ok(struct node *x, int *p) { if (!x) return 0; x->key = 1; *p = 0; return 1 / x->key; }

/*@ requires \list(x, next) && \valid(out); ensures \list(x, next); */
void key_decides_nothing_ok(struct node *x, int *out) { for (; x; x = x->next) *out ^= x->key; }

/*@ requires \list(x, next) && \valid(count); */
void freed_with_its_node_needs(struct node *x, int *count) {
    while (x) { struct node *rest = x->next; free(x); x = rest; *count = 1; }
}

/*@ requires \valid(head) && \list(*head, next); ensures \list(*head, next); */
void own_head_ok(struct node **head) { struct node *x = *head; if (x) { *head = x->next; free(x); } }

/*@ requires \valid(head) && \list(*head, next) && \list(y, next) && *head == \null;
    ensures \list(*head, next); */
void last_link_of_another_needs(struct node **head, struct node *y) { *head = y; }

/*@ requires \valid(q) && \list(q->head, next); ensures \list(q->head, next); */
void header_ok(struct queue *q) { q->length = is_long(q->head); }

/*@ requires \valid(q) && \valid(n) && \list(q->head, next); ensures \list(q->head, next); */
int field_of_a_header_needs(struct queue *q, int *n) { q->length = 1; *n = 0; return 1 / q->length; }

/*@ requires \list(x, next) && \valid(p); ensures \list(x, next); */
int global_bad(struct node *x, long *p) { static long own; own = 1; *p = 0; return 1 / own; }

/*@ requires \list(x, next) && \valid(p); ensures \list(x, next); */
int any_node_will_do_ok(struct node *x, struct node *p) { return p->key == is_long(x); }

/*@ requires \list(x, next) && \valid(p) && \valid(q); ensures \list(x, next); */
void far_down_needs(struct node *x, long *p, long *q) {
    for (int n = 0; x && n < 100000; x = x->next)
        if (++n == 70000) { *p = 1; *q = 0; *q = 1 / *p; }
}

/*@ requires \list(x, next); requires \list(y, next); ensures \list(\result, next); */
struct node *two_clauses_needs(struct node *x, struct node *y) {
    while (y) { struct node *rest = y->next; y->next = x; x = y; y = rest; }
    return x;
}

/*@ requires \list(x, next); requires \list(y, next); ensures \list(x, next); ensures \list(y, next); */
int two_clauses_only_read_ok(struct node *x, struct node *y) { return is_long(x) && is_long(y); }

/*@ requires \valid(a) && \valid(b) && \list(a->head, next) && \list(b->head, next);
    ensures \list(a->head, next) && \list(b->head, next); */
void two_headers_ok(struct queue *a, struct queue *b) {
    struct node *x = a->head;
    if (x) { a->head = x->next; x->next = b->head; b->head = x; }
}

/*@ requires \valid(a) && \valid(b) && \list(a->head, next) && \list(b->head, next);
    ensures \list(a->head, next) && \list(b->head, next); */
int two_headers_bad(struct queue *a, struct queue *b) { a->length = 1; b->length = 0; return 1 / a->length; }
