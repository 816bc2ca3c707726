#include <stdlib.h>

struct node { struct node *next; };
struct pair { int first, second; };
int *kept;

static int *address_of_parameter(int x) { return &x; }
static void keep(void) { int x = 1; kept = &x; }
static struct pair pair_of(int n) { struct pair p = {n, n}; return p; }

/*@ ensures \valid(\result); */
int *returned_bad(void) { int a[2] = {0}; int *p = a; return p + 1; }

/*@ ensures *\result == 7; */
int *read_by_a_clause_weak(void) { int x = 7, *p = &x; return p; }

/*@ requires \valid(out); ensures \valid(*out); */
void stored_bad(int **out) { int x; *out = &x; }

/*@ ensures \valid(kept); */
void in_a_global_bad(int x) { kept = &x; }

/*@ ensures \true; */
int parameter_of_callee_bad(void) { return *address_of_parameter(1); }

/*@ ensures \true; */
int kept_by_callee_bad(void) { keep(); return *kept; }

/*@ ensures \valid(\result); */
int *literal_bad(void) { int *p = (int[]){1, 2}; return p; }

/*@ requires 0 < n < 9; ensures \valid(\result); */
int *variable_length_bad(int n) { int a[n]; int *p = a; return p; }

/*@ requires n > 0; */
int too_large_bad(int n) { int a[n]; a[0] = 1; return a[0]; }

/*@ ensures \true; */
int after_its_block_bad(void) { int *p; { int x = 1; p = &x; } return *p; }

/*@ ensures \true; */
int left_by_a_jump_bad(void) { int *p; for (;;) { int x = 1; p = &x; break; } return *p; }

/*@ ensures \true; */
int of_an_earlier_turn_bad(void) {
    int first = 0, *p = &first, sum = 0;
    /*@ loop invariant 0 <= i <= 2 && \valid(p); loop variant 2 - i; */
    for (int i = 0; i < 2; i++) { int x = 1; sum = *p; p = &x; }
    return sum;
}

/*@ requires 0 <= n; ensures \result == n; */
int made_by_each_test_ok(int n) {
    int i = 0;
    /*@ loop invariant 0 <= i <= n; loop variant n - i; */
    while (i < pair_of(n).second) i++;
    return i;
}

/*@ requires \valid(p); assigns *p; ensures \result == p && *p == 3; */
int *only_passes_through_ok(int *p) { int x = 3, *q = &x; *p = *q; return p; }

/*@ assigns \nothing; ensures \result.first == n; */
struct pair by_value_ok(int n) { struct pair p = {n, 0}; return p; }

/*@ ensures \list(\result, next); */
struct node *list_on_the_stack_bad(void) { struct node n = {NULL}, *p = &n; return p; }

/*@ requires \list(x, next); ensures \list(\result, next); */
struct node *sentinel_returned_bad(struct node *x) { struct node n = {x}, *p = &n; return p; }
