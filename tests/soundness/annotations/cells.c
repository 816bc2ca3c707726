/* vcgen knows no heap, so these go to the search, which gives each pointer a block of its own. */
#include <stdlib.h>

struct node { struct node *next; int key; };
const int fixed = 1;
static int pair[2];

static void use_heap(void) { free((struct node *)malloc(sizeof(struct node))); __builtin_alloca(1); }

/*@ ensures \exists char c; c == 300; */
void witness_outside_its_type_bad(void) { use_heap(); }

/*@ ensures \forall unsigned i; -1 <= i <= 0 ==> i >= 0; */
void instance_outside_its_type_ok(void) { use_heap(); }

/*@ ensures \forall int *p; p != &pair[1]; */
void every_pointer_unknown(void) { use_heap(); }

/*@ ensures \valid(\result); */
const int *constant_is_not_writable_bad(void) { use_heap(); return &fixed; }

/*@ ensures \separated(\result, (void *)pair); */
void *untyped_pointers_bad(void) { use_heap(); return pair; }

/*@ check requires x > 0; ensures \result > 0; */
int checked_is_not_assumed_bad(int x) { use_heap(); return x; }

/*@ requires \list(x, next) && \valid_read(p) && \separated(p, \nodes(x)); ensures \list(x, next); */
void writes_read_only_needs(struct node *x, long *p) { *p = 1; }

/*@ requires \list(x, next) && \valid_read(p); ensures \list(x, next); ensures \valid(p); */
void calls_read_only_valid_needs(struct node *x, long *p) {}

/*@ requires \list(x, next) && \valid_read(p) && \valid(q) && \separated(p, q); ensures \list(x, next); */
void reads_read_only_ok(struct node *x, const long *p, long *q) { *q = *p; }

/*@ requires \valid(p); ensures \base_addr(p) == p; */
void start_of_a_block_needs(long *p) { long *own = malloc(sizeof *own); free(own); __builtin_alloca(1); }

/*@ requires \valid(p) && \valid(q) && p != q; ensures \result == 0; */
int neighbours_needs(long *p, long *q) { long *own = malloc(sizeof *own); free(own); __builtin_alloca(1); return p + 1 == q; }
