/* The arrays of fct that meet is_surj. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "../fct.c"

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \nothing;
    ensures \result != 0 <==> is_surj(a, n, k);
*/
static int b_surj(const int a[], int n, int k) {
    int holds1 = 1;
    /*@ loop invariant 0 <= v <= \max(0, k);
        loop invariant \forall integer v1; 0 <= v1 < v ==> takes_value(a, n, v1);
        loop assigns v;
        loop variant k - v;
    */
    for (long long v = 0; v < k; v++) {
        int holds2 = 0;
        /*@ loop invariant 0 <= i <= \max(0, n);
            loop invariant \forall integer i1; 0 <= i1 < i ==> !(a[i1] == v);
            loop assigns i;
            loop variant n - i;
        */
        for (long long i = 0; i < n; i++) {
            if (a[i] == v) {
                holds2 = 1;
                break;
            }
        }
        //@ assert holds2 != 0 <==> takes_value(a, n, v);
        if (!holds2) {
            holds1 = 0;
            break;
        }
    }
    return holds1;
}

#define FILTERED surj
#define FILTERED_SIZES int n, int k
#define FILTERED_NAMES n, k
#define IS_WANTED(L, a) is_surj{L}(a, n, k)
#define TEST(a) b_surj(a, n, k)
#include "../filter.h"
