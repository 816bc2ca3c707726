#include <stddef.h>

struct record { int id; char name[4]; int after[2]; int last; };

/*@ requires 0 <= n && \valid(a + (0 .. n - 1)); assigns a[0 .. n - 1]; */
void clear(char *a, int n);

/*@ requires \valid(a + (0 .. 15)); */
void guard_wraps_unknown(char *a, size_t n) { if (a + n > a + 15) return; a[n] = 0; }

/*@ requires \valid(a + (0 .. 15)); */
void guard_wraps_downwards_unknown(int *a, size_t n) { int *p = a + 15 - n; if (p >= a) *p = 0; }

/*@ requires \valid(a + (0 .. 15)); */
void lengths_are_compared_ok(char *a, size_t n) { if (n > 15) return; char *p = a + n; *p = 0; }

/*@ requires \valid(a) && n > 0; ensures \result == 1; */
int differs_unknown(int *a, long n) { return a + n != a; }

/*@ requires \valid(a) && n > 0; ensures \result > a; */
int *ordered_by_a_clause_unknown(int *a, long n) { return a + n; }

/*@ requires \valid(a) && n >= 0; ensures \result == n; */
long distance_bad(int *a, long n) { int *p = a + n; return p - a; }

/*@ ensures \result == 1; */
int at_the_very_end_unknown(char *p) { return p + 1 > p; }

/*@ ensures \result == 0; */
int side_by_side_weak(void) { int a[1], b[1]; return a + 1 == b; }

/*@ requires 0 < n && \valid(a + (0 .. n - 1)); assigns a[0 .. n - 1]; */
void backwards_ok(int *a, int n) {
    /*@ loop invariant a - 1 <= p < a + n; loop assigns p, a[0 .. n - 1]; loop variant p - a + 1; */
    for (int *p = a + n - 1; p >= a; p--) *p = 0;
}

/*@ requires 0 <= n && \valid_read(a + (0 .. n - 1)); ensures a <= \result <= a + n; */
const int *up_to_the_end_ok(const int *a, int n) {
    const int *p = a;
    /*@ loop invariant a <= p <= a + n; loop variant a + n - p; */
    while (p != a + n && *p) p++;
    return p;
}

/*@ requires \valid(r); */
void member_by_pointer_bad(struct record *r) { int *p = r->after; p[2] = 0; }

/*@ requires \valid(r); ensures r->after[1] == 0; */
void member_by_pointer_ok(struct record *r) { int *p = r->after; p[1] = 0; }

/*@ requires \valid(r); */
void member_by_contract_weak(struct record *r) { clear(r->name, 5); }

/*@ requires \valid(r); ensures r->id == \old(r->id); */
void member_by_contract_ok(struct record *r) { clear(r->name, 4); }

/*@ requires \valid(r); */
void member_in_a_loop_ok(struct record *r) {
    /*@ loop invariant r->after <= p <= r->after + 2; loop variant r->after + 2 - p; */
    for (int *p = r->after; p < r->after + 2; p++) *p = 0;
}
