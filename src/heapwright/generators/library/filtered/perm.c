/* The arrays of fct that meet is_perm. Written by `heapwright enumerate`. */
#define LINKAGE static
#include "../fct.c"

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns \nothing;
    ensures \result != 0 <==> is_perm(a, n);
*/
static int b_perm(const int a[], int n, int k) {
    int holds1 = 1;
    /*@ loop invariant 0 <= i <= \max(0, n);
        loop invariant \forall integer i1; 0 <= i1 < i ==> 0 <= a[i1] && a[i1] < n;
        loop assigns i;
        loop variant n - i;
    */
    for (long long i = 0; i < n; i++) {
        if (!(0 <= a[i] && a[i] < n)) {
            holds1 = 0;
            break;
        }
    }
    if (holds1) {
        int holds2 = 1;
        /*@ loop invariant 0 <= i <= \max(0, n);
            loop invariant \forall integer i1; 0 <= i1 < i ==> (\forall integer j; i1 < j && j < n ==> a[i1] != a[j]);
            loop assigns i;
            loop variant n - i;
        */
        for (long long i = 0; i < n; i++) {
            int holds3 = 1;
            /*@ loop invariant (i + 1) <= j <= \max((i + 1), n);
                loop invariant \forall integer j1; (i + 1) <= j1 < j ==> a[i] != a[j1];
                loop assigns j;
                loop variant n - j;
            */
            for (long long j = (long long)i + 1; j < n; j++) {
                if (!(a[i] != a[j])) {
                    holds3 = 0;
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
    if (holds1) {
        int holds4 = 1;
        /*@ loop invariant 0 <= i <= \max(0, n);
            loop invariant \forall integer i1; 0 <= i1 < i ==> 0 <= a[i1] && a[i1] < n;
            loop assigns i;
            loop variant n - i;
        */
        for (long long i = 0; i < n; i++) {
            if (!(0 <= a[i] && a[i] < n)) {
                holds4 = 0;
                break;
            }
        }
        if (holds4) {
            int holds5 = 1;
            /*@ loop invariant 0 <= v <= \max(0, n);
                loop invariant \forall integer v1; 0 <= v1 < v ==> takes_value(a, n, v1);
                loop assigns v;
                loop variant n - v;
            */
            for (long long v = 0; v < n; v++) {
                int holds6 = 0;
                /*@ loop invariant 0 <= i <= \max(0, n);
                    loop invariant \forall integer i1; 0 <= i1 < i ==> !(a[i1] == v);
                    loop assigns i;
                    loop variant n - i;
                */
                for (long long i = 0; i < n; i++) {
                    if (a[i] == v) {
                        holds6 = 1;
                        break;
                    }
                }
                //@ assert holds6 != 0 <==> takes_value(a, n, v);
                if (!holds6) {
                    holds5 = 0;
                    break;
                }
            }
            holds4 = holds5;
        }
        holds1 = holds4;
    }
    return holds1;
}

#define FILTERED perm
#define FILTERED_SIZES int n, int k
#define FILTERED_NAMES n, k
#define IS_WANTED(L, a) is_perm{L}(a, n)
#define TEST(a) b_perm(a, n, k)
#include "../filter.h"
