/* Suffix revision for all arrays whose values lie below BASE. */
#include "families.h"
#include "fill.h"

//@ predicate is_rev(int *a, SIZES, integer j) = a[j] < BASE - 1;
#include "suffix.h"

LINKAGE int FIRST(int a[], SIZES) {
    fill_from(a, n, 0, 0);
    return n == 0 || BASE > 0;
}

static int b_rev(const int a[], SIZES, int j) { return a[j] < BASE - 1; }

static void suffix(int a[], SIZES, int j) {
    a[j]++;
    fill_from(a, n, j + 1, 0);
}
