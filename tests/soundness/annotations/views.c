/* Memory that is used as another type than it is declared, and pointers to functions. */
#include <stddef.h>
#include <string.h>
union both { unsigned whole; unsigned char bytes[4]; struct { unsigned short low, high; } halves; };

/*@ requires \valid((char *)to + (0 .. n - 1)); assigns ((char *)to)[0 .. n - 1];
    ensures \forall integer i; 0 <= i < n ==> ((char *)to)[i] == -1; */
void bytes_ok(void *to, size_t n) {
    unsigned char *p = to;
    /*@ loop invariant 0 <= i <= n && \forall integer k; 0 <= k < i ==> p[k] == 255;
        loop assigns i, p[0 .. n - 1]; loop variant n - i; */
    for (size_t i = 0; i < n; i++) p[i] = 255;
}

/*@ requires \valid(s); ensures \result == *s; */
int sign_bad(char *s) { return *(unsigned char *)s; }

/*@ ensures \result == 1; */
int callee_writes_bytes_bad(void) { int x = 1; bytes_ok(&x, 1); return x == 1; }

/*@ ensures \result == 1; */
int neighbour_ok(void) { int x[2] = {1, 1}; bytes_ok(x, 4); return x[1]; }

/*@ ensures \true; */
void beyond_bad(void) { int x; bytes_ok(&x, 5); }

/*@ requires \valid((int *)v); ensures \result == *(int *)v; */
int from_void_ok(void *v) { return *(int *)v; }

/*@ requires \valid(c + (0 .. 7)); */
int misaligned_unknown(char *c) { return *(int *)(c + 1); }

/*@ requires \valid(u); ensures u->halves.low == 1 && u->halves.high == 2; */
void union_ok(union both *u) { u->halves.low = 1; u->halves.high = 2; }

/*@ requires \valid(u); ensures \result == 1; */
unsigned union_bad(union both *u) { u->whole = 1; u->bytes[0] = 2; return u->whole; }

/*@ ensures \result == 1; */
unsigned local_union_bad(void) { union both u; u.whole = 1; u.bytes[1] = 2; return u.whole; }

/*@ requires \valid(p + (0 .. 3)); ensures p[3] == 7; */
void fill_ok(char *p) { memset(p, 7, 4); }

/*@ assigns \nothing; ensures \result == 1; */ int one_ok(int x) { return 1; }
/*@ requires x > 0; assigns \nothing; ensures \result == 2; */ int two_ok(int x) { return 2; }
static const struct entry { const char *name; int (*run)(int); } table[] = {{"one", one_ok}, {"two", two_ok}};

/*@ requires 0 <= k < 2; ensures \result == k + 1; */
int table_ok(int k) {
    //@ assert \valid_function(table[k].run) && \valid_read(table[k].name + (0 .. 3));
    return table[k].run(5);
}

/*@ requires 0 <= k < 2; */
int precondition_bad(int k) { return table[k].run(0); }

/*@ requires f \in {one_ok, two_ok}; ensures \result > 0; */
int listed_ok(int (*f)(int)) { /*@ calls one_ok, two_ok; */ return f(1); }

/*@ requires f \in {one_ok, two_ok}; ensures \result == 1; */
int not_listed_unknown(int (*f)(int)) { /*@ calls one_ok; */ return f(1); }

/*@ requires \valid_function(f); ensures \result > 0; */
int foreign_unknown(int (*f)(int)) { return f(1); }

/*@ requires p != \null && n > 0 ==> \valid_read(p + (at .. at + n - 1)); */
int moved_early_ok(const char *p, unsigned at, unsigned n) { const char *q = p + at; return p && n ? *q : 0; }

/*@ requires \valid(p); ensures \result == 1; */
int moved_and_compared_unknown(char *p, size_t n) { char *q = p + n, *r = q; return r >= p; }

/*@ requires \valid(p); */
void moved_in_a_loop_ok(char *p, size_t step) { for (int i = 0; i < 3; i++) p += step; }

/*@ requires \valid(p); ensures \result == 1; */
int moved_in_a_loop_and_compared_unknown(char *p, size_t step) {
    char *q = p;
    /*@ loop invariant 0 <= i && q >= p; */
    for (int i = 0; i < 3; i++) q += step;
    return q >= p;
}

/*@ assigns \nothing; ensures \result == (p == \null); */
int is_null_ok(char *p) { return !p; }

/*@ requires \valid(p); */
int passed_far_ok(char *p, size_t n) { return is_null_ok(p + n); }

/*@ requires \valid(p); ensures \result == 0; */
int passed_far_and_trusted_unknown(char *p, size_t n) { return is_null_ok(p + n); }
