/* Restricted growth functions in the usual sense, which are the partitions of 0..n-1. */
#define FAMILY rgf_max
#define SIZES int n
#define SIZE_NAMES n
#include "families.h"
#include "fill.h"

//@ predicate is_rev(int *a, integer n, integer j) = \exists integer i; 0 <= i < j && a[j] <= a[i];
#include "suffix.h"

static int b_rev(const int a[], int n, int j) {
    /*@ loop invariant 0 <= i <= j;
        loop invariant \forall integer m; 0 <= m < i ==> a[m] < a[j];
        loop assigns i;
        loop variant j - i;
    */
    for (int i = 0; i < j; i++)
        if (a[j] <= a[i])
            return 1;
    return 0;
}

static void suffix(int a[], int n, int j) {
    a[j] += 1;
    fill_from(a, n, j + 1, 0);
}

LINKAGE int first_rgf_max(int a[], int n) {
    fill_from(a, n, 0, 0);
    return 1;
}
