#include <stdlib.h>

struct buffer { int *data; size_t length; };
struct point { int x; char tag; };
unsigned calls;

/*@ logic integer count(int *a, integer n) = n <= 0 ? 0 : count(a, n - 1) + (a[n - 1] == 0 ? 1 : 0);
    predicate fine(struct buffer *b) = \valid(b) && b->length > 0 && \valid(b->data + (0 .. b->length - 1)); */

/*@ requires \valid(c); assigns *c; */
void set_byte(char *c);

/*@ requires \valid(p) && \valid(c); ensures *p == 0; */
void byte_needs(int *p, char *c) { *p = 0; *c = 1; }

/*@ requires \valid(p) && \valid(c); ensures *c == 1; */
void byte_first_needs(int *p, char *c) { *c = 1; *p = 0; }

/*@ requires \valid(p) && \valid(c) && \separated(p, c); ensures *p == 0; */
void separated_ok(int *p, char *c) { *p = 0; *c = 1; }

/*@ requires \valid(p) && \valid(c); assigns *p, *c; ensures *c == 1; */
void last_write_ok(int *p, char *c) { *p = 0; *c = 1; }

/*@ requires \valid(p) && \valid(u); */
int unsigned_needs(int *p, unsigned *u) { *p = 1; *u = 0; return 1 / *p; }

/*@ requires \valid(p) && \valid(s); ensures *p == 0; */
void narrower_needs(long *p, short *s) { *p = 0; *s = 1; }

/*@ requires \valid(p); ensures *p == \old(*p); */
void global_needs(int *p) { calls++; }

/*@ requires \valid(p); ensures *c == \old(*c); */
void only_read_by_a_clause_needs(int *p, char *c) { *p = 0; }

/*@ requires \valid(p) && \valid(c); ensures *p == 0; */
void by_contract_needs(int *p, char *c) { *p = 0; set_byte(c); }

/*@ requires \valid(p) && \valid(c + (0 .. n - 1)); ensures *p == \old(*p); */
void in_a_loop_needs(int *p, char *c, int n) {
    /*@ loop invariant 0 <= i; loop assigns i, c[0 .. n - 1]; */
    for (int i = 0; i < n; i++) c[i] = 0;
}

/*@ requires \valid(p) && \valid(*p) && \valid(c); */
int pointer_needs(int **p, char *c) { *c = 1; return **p; }

/*@ requires fine(b); ensures fine(b); */
void through_a_predicate_needs(struct buffer *b) { b->data[0] = 0; }

/*@ requires fine(b) && \separated(b, b->data + (0 .. b->length - 1)); ensures fine(b); */
void through_a_predicate_ok(struct buffer *b) { b->data[0] = 0; }

/*@ requires \valid(p) && \valid(c); */
int beside_malloc_needs(int *p, char *c) { free(malloc(1)); *p = 1; *c = 0; return 1 / *p; }

/*@ requires \valid(p); ensures p->x == 1 && p->tag == 2; */
void fields_of_one_struct_ok(struct point *p) { p->x = 1; p->tag = 2; }

/*@ requires \valid(p); ensures *p == 1; */
void beside_a_local_ok(int *p) { char text[2] = {0}; *p = 1; text[0] = 2; }

/*@ requires \valid(a + (0 .. n - 1)) && \valid(out) && \separated(out, a + (0 .. n - 1));
    ensures count(a, n) == \old(count(a, n)); */
void recursive_definition_ok(int *a, int n, long *out) { *out = n; }

/*@ assigns \nothing; ensures \result == p; */
char *bytes_of(void *p);

/*@ ensures \result == 0; */
int by_way_of_void_needs(void) { int x = 0; *bytes_of(&x) = 1; return x; }
