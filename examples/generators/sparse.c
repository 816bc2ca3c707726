/* An instance of suffix revision: words of zeros and ones in which no two ones are neighbours. */
#define FAMILY sparse
#define SIZES int n
#define SIZE_NAMES n
#include "fill.h"

/*@ predicate is_sparse(int *a, integer n) =
      (\forall integer i; 0 <= i < n ==> 0 <= a[i] <= 1) &&
      (\forall integer i; 0 < i < n ==> a[i - 1] + a[i] <= 1);

    predicate is_rev(int *a, integer n, integer j) = a[j] == 0 && (j == 0 || a[j - 1] == 0);
*/
#include "suffix.h"

int first_sparse(int a[], int n) {
    fill_from(a, n, 0, 0);
    return 1;
}

static int b_rev(const int a[], int n, int j) { return a[j] == 0 && (j == 0 || a[j - 1] == 0); }

static void suffix(int a[], int n, int j) {
    a[j] = 1;
    fill_from(a, n, j + 1, 0);
}
