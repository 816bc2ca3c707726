/* The arrays of endofct that meet is_rgf_max. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "../endofct.c"

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \nothing;
    ensures \result != 0 <==> is_rgf_max(a, n);
*/
static int b_rgf_max(const int a[], int n) {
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
            loop invariant \forall integer i1; (0 + 1) <= i1 < i ==> (\exists integer j; 0 <= j && j < i1 && a[i1] <= a[j] + 1);
            loop assigns i;
            loop variant n - i;
        */
        for (long long i = (long long)0 + 1; i < n; i++) {
            int holds3 = 0;
            /*@ loop invariant 0 <= j <= \max(0, i);
                loop invariant \forall integer j1; 0 <= j1 < j ==> !(a[i] <= a[j1] + 1);
                loop assigns j;
                loop variant i - j;
            */
            for (long long j = 0; j < i; j++) {
                if (a[i] <= (long long)a[j] + 1) {
                    holds3 = 1;
                    break;
                }
            }
            if (!holds3) {
                holds2 = 0;
                break;
            }
        }
        holds1 = holds2;
    }
    return holds1;
}

#define FILTERED rgf_max
#define FILTERED_SIZES int n
#define FILTERED_NAMES n
#define IS_WANTED(L, a) is_rgf_max{L}(a, n)
#define TEST(a) b_rgf_max(a, n)
#include "../filter.h"
