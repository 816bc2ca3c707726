/* The arrays of endofct that meet is_rgf. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "../endofct.c"

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \nothing;
    ensures \result != 0 <==> is_rgf(a, n);
*/
static int b_rgf(const int a[], int n) {
    int holds1 = 1;
    /*@ loop invariant 0 <= i <= \max(0, n);
        loop invariant \forall integer i1; 0 <= i1 < i ==> 0 <= a[i1] && a[i1] <= i1;
        loop assigns i;
        loop variant n - i;
    */
    for (long long i = 0; i < n; i++) {
        if (!(0 <= a[i] && a[i] <= i)) {
            holds1 = 0;
            break;
        }
    }
    if (holds1) {
        int holds2 = 1;
        /*@ loop invariant (0 + 1) <= i <= \max((0 + 1), n);
            loop invariant \forall integer i1; (0 + 1) <= i1 < i ==> a[i1] <= a[i1 - 1] + 1;
            loop assigns i;
            loop variant n - i;
        */
        for (long long i = (long long)0 + 1; i < n; i++) {
            if (!(a[i] <= a[(long long)i - 1] + 1)) {
                holds2 = 0;
                break;
            }
        }
        holds1 = holds2;
    }
    return holds1;
}

#define FILTERED rgf
#define FILTERED_SIZES int n
#define FILTERED_NAMES n
#define IS_WANTED(L, a) is_rgf{L}(a, n)
#define TEST(a) b_rgf(a, n)
#include "../filter.h"
