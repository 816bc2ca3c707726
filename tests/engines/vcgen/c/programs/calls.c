#include <stdlib.h>

/*@ requires x >= 0; assigns \nothing; ensures 0 <= \result <= x; */
int at_most(int x);

/*@ requires \valid(p) && *p < 100; assigns *p; ensures *p == \old(*p) + 1; */
void increment(int *p);

/*@ ensures \result > 0; */
int anything(void);

/*@ assigns \nothing; ensures \result > x && \result < x; */
int impossible(int x);

int undefined(void);

static int doubled(int x) { return 2 * x; }

/*@ requires x > 0; ensures \result < x; */
int by_contract_ok(int x) { return at_most(x - 1); }

/*@ assigns \nothing; */
int precondition_bad(int x) { return at_most(x); } // precondition

/*@ requires x > 0; ensures \result > 0; */
int bodiless_callee_weak(int x) { return at_most(x); }

/*@ requires \valid(p) && *p < 50;
    ensures *p == \old(*p) + 1; */ // postcondition
void determined_callee_bad(int *p) { increment(p); increment(p); }

/*@ requires \valid(p); ensures *p == \old(*p); */
void no_assigns_weak(int *p) { anything(); }

/*@ requires \valid(p); ensures \result > 0; */
int may_be_freed_weak(int *p) { anything(); *p = 1; return 1; }

/*@ requires 0 <= x < 1000; ensures \result == 2 * x; */
int inlined_ok(int x) { return doubled(x); }

/*@ requires x < 1000; assigns \nothing; ensures \result > x; */
int next_ok(int x) { return x + 1; }

/*@ requires x < 100; ensures \result == x + 1; */
int callee_weak(int x) { return next_ok(x); }

/*@ ensures \result == 42; */
int vacuous_call_weak(void) { return impossible(1); }

/*@ requires x > 1; requires x < 1; ensures \result == 42; */
int vacuous_weak(int x) { return 0; }

/*@ ensures \result == 0; */
int undefined_unknown(void) { return undefined(); }

/*@ logic integer triangle(integer n) = n == 0 ? 0 : triangle(n - 1) + n; */

/*@ requires 0 <= n <= 100; terminates \true; decreases n; assigns \nothing;
    ensures \result == triangle(n) && 0 <= \result <= 100 * n; */
int recursive_ok(int n) { return n ? recursive_ok(n - 1) + n : 0; }

/*@ requires 0 <= n; decreases n; assigns \nothing; ensures \result == 0; */
int not_decreasing_bad(int n) { return n ? not_decreasing_bad(n) : 0; } // variant

/*@ exits x < 0; ensures \result >= 0; */
int exits_ok(int x) { if (x < 0) exit(1); return x; }

/*@ exits \false; */ // postcondition
int exits_bad(int x) { return exits_ok(x); }

/*@ behavior small: assumes x < 10; ensures \result == 0;
    behavior large: assumes x >= 10; requires x < 100; ensures \result == 1;
    complete behaviors; disjoint behaviors; */
int behaviors_ok(int x) {
    //@ for large: assert 10 <= x < 100;
    return x >= 10;
}

/*@ behavior small: assumes x < 10; ensures \result == 0;
    behavior large: assumes x > 10; ensures \result == 1;
    complete behaviors; */ // precondition
int incomplete_bad(int x) { return x >= 10; }

/*@ ensures \result == x; */
int assertion_bad(int x) {
    //@ check x != 7; // assertion
    return x;
}

struct range { int low, high; };
/*@ type invariant ordered(struct range r) = r.low <= r.high; */ // invariant

/*@ requires \valid(r); ensures r->low == r->high; */
void collapse_ok(struct range *r) { r->low = r->high; }

/*@ requires \valid(r); assigns r->low; */
void disorder_bad(struct range *r) { r->low = 5; }
