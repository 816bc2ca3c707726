/* The arrays of fct that meet is_sorted. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "../fct.c"

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \nothing;
    ensures \result != 0 <==> is_sorted(a, n, k);
*/
static int b_sorted(const int a[], int n, int k) {
    int holds1 = 1;
    /*@ loop invariant 0 <= i <= \max(0, n);
        loop invariant \forall integer i1; 0 <= i1 < i ==> (\forall integer j; i1 < j && j < n ==> a[i1] <= a[j]);
        loop assigns i;
        loop variant n - i;
    */
    for (long long i = 0; i < n; i++) {
        int holds2 = 1;
        /*@ loop invariant (i + 1) <= j <= \max((i + 1), n);
            loop invariant \forall integer j1; (i + 1) <= j1 < j ==> a[i] <= a[j1];
            loop assigns j;
            loop variant n - j;
        */
        for (long long j = (long long)i + 1; j < n; j++) {
            if (!(a[i] <= a[j])) {
                holds2 = 0;
                break;
            }
        }
        if (!holds2) {
            holds1 = 0;
            break;
        }
    }
    return holds1;
}

#define FILTERED sorted
#define FILTERED_SIZES int n, int k
#define FILTERED_NAMES n, k
#define IS_WANTED(L, a) is_sorted{L}(a, n, k)
#define TEST(a) b_sorted(a, n, k)
#include "../filter.h"
