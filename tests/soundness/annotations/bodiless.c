#include <assert.h>
#include <stdlib.h>

struct node { struct node *next; int key; };
int outside = 1;
static int own = 1;
static const int table[2] = {1, 2};
static void off_vcgen(void) { __builtin_alloca(1); }

/*@ assigns \nothing; ensures \result == s; */
char *same(char *s);
/*@ assigns \nothing; ensures \result == s + 1; */
char *behind(char *s);
/*@ assigns \nothing; ensures \result == \null || \result == a || \result == b; */
int *one_of(int *a, int *b);
/*@ assigns \nothing; ensures \result == p; */
void *untyped(void *p);
/*@ assigns \nothing; ensures \result == \null || \result == &outside; */
int *perhaps_global(void);
/*@ assigns \nothing; ensures \result == \null || s <= \result < s + 2; */
char *within(char *s);
/*@ assigns \nothing; ensures \valid(\result); */
int *anywhere(int *p);
/*@ requires \valid(out); assigns *out; ensures *out == p; */
void hands_back(int **out, int *p);
/*@ assigns \nothing; ensures \result == 100 / n; */
int quotient(int n);
/*@ assigns \nothing; ensures \result > 0 && \result < 0; */
int impossible(void);
/*@ assigns \nothing; ensures \false; */
void die(void);
/*@ ensures \true; */
void anything(const int *p);
/*@ behavior quiet: assumes n == 0; assigns \nothing;
    behavior loud: assumes n != 0; assigns *p; */
void by_behavior(int *p, int n);
/*@ ensures \result == \null || (\cell(\result) && \result->key == 1); */
struct node *make(void);

/*@ ensures \true; */
void goes_on_after_it_bad(void) { char a[2]; off_vcgen(); same(a); assert(0); }

/*@ ensures \true; */
void writes_through_it_ok(void) { char a[2] = {0}; off_vcgen(); *behind(same(a)) = 1; assert(a[1] == 1); }

/*@ ensures \true; */
void last_alternative_bad(void) { int a, b; off_vcgen(); assert(one_of(&a, &b) != &b); }

/*@ ensures \true; */
void without_a_type_bad(void) { int a = 0; off_vcgen(); *(int *)untyped(&a) = 1; assert(!a); }

/*@ ensures \true; */
void a_global_bad(void) { off_vcgen(); assert(!perhaps_global()); }

/*@ ensures \true; */
void in_a_range_unknown(void) { char a[2]; off_vcgen(); char *p = within(a); assert(p != a + 1 || 0); }

/*@ ensures \true; */
void may_be_the_argument_bad(void) { static int *p; int a = 0; off_vcgen(); *(p = anywhere(&a)) = 1; assert(!a); p = p; }

/*@ ensures \true; */
void stored_bad(void) { int a, *p; off_vcgen(); hands_back(&p, &a); assert(0); }

/*@ ensures \true; */
void no_value_unknown(int n) { off_vcgen(); quotient(n); assert(n); }

/*@ ensures \true; */
void no_outcome_weak(int n) { off_vcgen(); if (n) { impossible(); assert(0); } }

/*@ ensures \true; */
void never_returns_ok(int n) { off_vcgen(); if (n) { die(); assert(0); } }

/*@ ensures \true; */
void changes_what_it_reaches_bad(void) { int a = 1; off_vcgen(); anything(&a); assert(a == 1); }

/*@ ensures \true; */
void frees_what_it_reaches_bad(void) { int *p = malloc(sizeof *p); anything(p); free(p); }

/*@ ensures \true; */
void changes_a_global_bad(void) { off_vcgen(); int old = outside; anything(NULL); assert(old == outside); }

/*@ ensures \true; */
void leaves_a_constant_ok(void) { off_vcgen(); anything(table); assert(table[0] == 1); }

/*@ ensures \true; */
void frame_of_a_behavior_ok(void) { int a = 1; off_vcgen(); by_behavior(&a, 0); assert(a == 1); }

/*@ ensures \true; */
void new_cell_ok(void) { struct node *n = make(); assert(!n || n->key == 1); free(n); }
