/* The arrays of perm that meet is_derang. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "../perm.c"

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \nothing;
    ensures \result != 0 <==> is_derang(a, n);
*/
static int b_derang(const int a[], int n) {
    int holds1 = 1;
    /*@ loop invariant 0 <= i <= \max(0, n);
        loop invariant \forall integer i1; 0 <= i1 < i ==> a[i1] != i1;
        loop assigns i;
        loop variant n - i;
    */
    for (long long i = 0; i < n; i++) {
        if (!(a[i] != i)) {
            holds1 = 0;
            break;
        }
    }
    return holds1;
}

#define FILTERED derang
#define FILTERED_SIZES int n
#define FILTERED_NAMES n
#define IS_WANTED(L, a) is_derang{L}(a, n)
#define TEST(a) b_derang(a, n)
#include "../filter.h"
