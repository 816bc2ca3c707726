/* The arrays of endofct that meet is_endosurj. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "../endofct.c"

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \nothing;
    ensures \result != 0 <==> is_endosurj(a, n);
*/
static int b_endosurj(const int a[], int n) {
    int holds1 = 1;
    /*@ loop invariant 0 <= v <= \max(0, n);
        loop invariant \forall integer v1; 0 <= v1 < v ==> takes_value(a, n, v1);
        loop assigns v;
        loop variant n - v;
    */
    for (long long v = 0; v < n; v++) {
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

#define FILTERED endosurj
#define FILTERED_SIZES int n
#define FILTERED_NAMES n
#define IS_WANTED(L, a) is_endosurj{L}(a, n)
#define TEST(a) b_endosurj(a, n)
#include "../filter.h"
