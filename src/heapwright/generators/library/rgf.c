/* Restricted growth functions in which a value is at most one above the value before it. */
#define FAMILY rgf
#define SIZES int n
#define SIZE_NAMES n
#include "families.h"
#include "fill.h"

//@ predicate is_rev(int *a, integer n, integer j) = 0 < j && a[j] <= a[j - 1];
#include "suffix.h"

LINKAGE int first_rgf(int a[], int n) {
    fill_from(a, n, 0, 0);
    return 1;
}

static int b_rev(const int a[], int n, int j) { return j > 0 && a[j] <= a[j - 1]; }

static void suffix(int a[], int n, int j) {
    a[j]++;
    fill_from(a, n, j + 1, 0);
}
