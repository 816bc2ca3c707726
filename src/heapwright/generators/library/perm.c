/* Permutations of 0..n-1. */
#define FAMILY perm
#define SIZES int n
#define SIZE_NAMES n
#include "families.h"
#include "fill.h"

//@ predicate is_rev(int *a, integer n, integer j) = j < n - 1 && a[j] < a[j + 1];
#include "suffix.h"

/*@ predicate descends(int *a, integer from, integer n) =
      \forall integer i, m; from <= i < m < n ==> a[m] <= a[i];

    predicate never_rises(int *a, integer from, integer n) =
      \forall integer i; from <= i < n - 1 ==> a[i + 1] <= a[i];

    predicate is_reversed{K,L}(int *a, integer from, integer n) =
      \forall integer i; from <= i < n ==> \at(a[i], L) == \at(a[from + n - 1 - i], K);

    lemma no_rise_descends: \forall int *a, integer from, n;
      never_rises(a, from, n) ==> descends(a, from, n);
*/

/*@ requires IS_ARRAY(a, n) && 0 <= from <= n;
    assigns a[from .. n - 1];
    ensures is_reversed{Pre,Post}(a, from, n);
*/
static void reverse_from(int a[], int n, int from) {
    /*@ loop invariant from <= low <= high + 2 && low + high == from + n - 1;
        loop invariant \forall integer i; low <= i <= high ==> a[i] == \at(a[i], Pre);
        loop invariant \forall integer i; from <= i < n && !(low <= i <= high) ==>
          a[i] == \at(a[from + n - 1 - i], Pre);
        loop assigns low, high, a[from .. n - 1];
        loop variant high;
    */
    for (int low = from, high = n - 1; low < high; low++, high--) {
        int moved = a[low];
        a[low] = a[high];
        a[high] = moved;
    }
}

/*@ requires IS_ARRAY(a, n) && is_perm(a, n) && 0 <= from <= n && descends(a, from, n);
    assigns a[from .. n - 1];
    ensures is_perm(a, n) && \forall integer i, m; from <= i < m < n ==> a[i] < a[m];
*/
static void sort_from(int a[], int n, int from) {
    reverse_from(a, n, from);
    //@ assert \forall integer v; 0 <= v < n ==> takes_value{Pre}(a, n, v) && takes_value(a, n, v);
}

/* Exchanges a[j] with the least greater value after it. */
/*@ requires IS_ARRAY(a, n) && is_perm(a, n) && 0 <= j && is_rev(a, n, j) && descends(a, j + 1, n);
    assigns a[j .. n - 1];
    ensures is_perm(a, n) && descends(a, j + 1, n) && \old(a[j]) < a[j];
    ensures \forall integer i; j < i < n ==> !(\old(a[j]) < \old(a[i]) < a[j]);
*/
static void raise_cell(int a[], int n, int j) {
    int old = a[j], next = n - 1;
    /*@ loop invariant j < next < n;
        loop invariant \forall integer i; next < i < n ==> a[i] < old;
        loop assigns next;
        loop variant next;
    */
    while (a[next] < old)
        next--;
    a[j] = a[next];
    a[next] = old;
    //@ assert \forall integer v; 0 <= v < n ==> takes_value{Pre}(a, n, v) && takes_value(a, n, v);
}

LINKAGE int first_perm(int a[], int n) {
    count_from(a, n, 0, 0);
    //@ assert \forall integer v; 0 <= v < n ==> a[v] == v && takes_value(a, n, v);
    /*@ assert \forall int *b, integer i; is_perm{Pre}(b, n) && 0 <= i < n ==>
          a[\at(b[i], Pre)] == \at(b[i], Pre) && !lex_less_at{Pre,Here}(b, a, i); */
    return 1;
}

static int b_rev(const int a[], int n, int j) {
    //@ assert \forall int *b; is_perm(b, n) && lex_less_at{Here,Here}(a, b, j) ==> takes_value(a, n, b[j]);
    //@ assert !is_rev(a, n, j) ==> never_rises(a, j, n) && descends(a, j, n);
    return j < n - 1 && a[j] < a[j + 1];
}

static void suffix(int a[], int n, int j) {
    //@ assert never_rises(a, j + 1, n) && descends(a, j + 1, n);
    raise_cell(a, n, j);
    /*@ assert \forall int *b; is_perm{Pre}(b, n) && lex_less_at{Pre,Pre}(a, b, j) ==>
          takes_value{Pre}(a, n, \at(b[j], Pre)) && a[j] <= \at(b[j], Pre); */
    sort_from(a, n, j + 1);
    /*@ assert \forall int *b, integer i; is_perm{Pre}(b, n) && j < i < n ==>
          takes_value(a, n, \at(b[i], Pre)) && !lex_less_at{Pre,Here}(b, a, i); */
}
