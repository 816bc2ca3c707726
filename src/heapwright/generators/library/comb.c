/* Combinations of n values out of 0..k-1, each in increasing order. */
#define FAMILY comb
#define SIZES int n, int k
#define SIZE_NAMES n, k
#include "families.h"
#include "fill.h"

//@ predicate is_rev(int *a, integer n, integer k, integer j) = a[j] < k - n + j;
#include "suffix.h"

LINKAGE int first_comb(int a[], int n, int k) {
    //@ assert \forall int *b; is_comb(b, n, k) && n > 0 ==> b[0] + (n - 1) <= b[n - 1];
    count_from(a, n, 0, 0);
    return n == 0 || n <= k;
}

static int b_rev(const int a[], int n, int k, int j) {
    //@ assert \forall int *b; is_comb(b, n, k) ==> b[j] + (n - 1 - j) <= b[n - 1];
    return a[j] < k - n + j;
}

static void suffix(int a[], int n, int k, int j) { count_from(a, n, j, a[j] + 1); }
