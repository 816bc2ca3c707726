/* Suffix revision, proved once: is_x and is_rev are any predicates, and the functions have no body. */
#define FAMILY x
#define SIZES int n, int k
#define SIZE_NAMES n, k

/*@ axiomatic Revision {
      predicate is_x{L}(int *a, integer n, integer k) reads a[0 .. n - 1];
      predicate is_rev{L}(int *a, integer n, integer k, integer j) reads a[0 .. n - 1];
    }
*/
#include "../suffix.h"
