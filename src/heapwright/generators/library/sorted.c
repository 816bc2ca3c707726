/* Arrays of n values below k that never decrease. */
#define FAMILY sorted
#define SIZES int n, int k
#define SIZE_NAMES n, k
#include "families.h"
#include "fill.h"

//@ predicate is_rev(int *a, integer n, integer k, integer j) = a[j] < k - 1;
#include "suffix.h"

LINKAGE int first_sorted(int a[], int n, int k) {
    fill_from(a, n, 0, 0);
    return n == 0 || k > 0;
}

static int b_rev(const int a[], int n, int k, int j) { return a[j] < k - 1; }

static void suffix(int a[], int n, int k, int j) { fill_from(a, n, j, a[j] + 1); }
