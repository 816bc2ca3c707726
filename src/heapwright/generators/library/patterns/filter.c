/* Filtering, proved once: is_x and is_y are any predicates on the contents of an array. */
#include "suffix.c"

/*@ axiomatic Selection {
      predicate is_y{L}(int *a, integer n, integer k) reads a[0 .. n - 1];

      axiom by_content{K,L}: \forall int *a, *b, integer n, k; lex_same{K,L}(a, b, n) ==>
        is_x{K}(a, n, k) && is_y{K}(a, n, k) ==> is_x{L}(b, n, k) && is_y{L}(b, n, k);
    }
*/

/*@ requires IS_ARRAY(a, n) && is_x(a, n, k);
    assigns \nothing;
    ensures \result != 0 <==> is_y(a, n, k);
*/
int b_y(const int a[], int n, int k);

#define FILTERED z
#define FILTERED_SIZES int n, int k
#define FILTERED_NAMES n, k
#define IS_WANTED(L, a) is_y{L}(a, n, k)
#define TEST(a) b_y(a, n, k)
#include "../filter.h"
