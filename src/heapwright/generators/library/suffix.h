/* Generation by suffix revision: find the last cell that can grow, and rebuild the array from there.

   Before including this, define
     FAMILY            x, for the predicate is_x and the functions first_x and next_x;
     SIZES             `int n` or `int n, int k`, and SIZE_NAMES, `n` or `n, k`;
     the predicate     is_rev(a, SIZE_NAMES, j): cell j can grow, given that no later cell can.
   After it, define first_x, b_rev and suffix to the contracts below. Then next_x is sound, makes
   progress and skips no array: patterns/suffix.c proves that for every is_x and is_rev at once.

   In a contract, b ranges over all arrays of the family. */
#include "order.h"

#ifndef LINKAGE
#define LINKAGE
#endif
#define IS_MEMBER JOIN(is_, FAMILY)
#define FIRST JOIN(first_, FAMILY)
#define NEXT JOIN(next_, FAMILY)
#define IS_ARRAY(a, n) (0 <= n && \valid(a + (0 .. n - 1)))

/*@ requires IS_ARRAY(a, n);
    assigns a[0 .. n - 1];
    ensures \result == 0 || \result == 1;
    ensures sound: \result == 1 ==> IS_MEMBER(a, SIZE_NAMES);
    ensures least: \forall int *b; IS_MEMBER{Pre}(b, SIZE_NAMES) ==>
      \result == 1 && !lex_less{Pre,Post}(b, a, n);
*/
LINKAGE int FIRST(int a[], SIZES);

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES) && 0 <= j < n;
    requires \forall integer i; j < i < n ==> !is_rev(a, SIZE_NAMES, i);
    assigns \nothing;
    ensures decides: \result != 0 <==> is_rev(a, SIZE_NAMES, j);
    ensures stuck: \result == 0 ==> \forall int *b; IS_MEMBER(b, SIZE_NAMES) ==>
      !lex_less_at{Here,Here}(a, b, j);
*/
static int b_rev(const int a[], SIZES, int j);

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES) && 0 <= j < n && is_rev(a, SIZE_NAMES, j);
    requires \forall integer i; j < i < n ==> !is_rev(a, SIZE_NAMES, i);
    assigns a[j .. n - 1];
    ensures sound: IS_MEMBER(a, SIZE_NAMES);
    ensures grows: \old(a[j]) < a[j];
    ensures least: \forall int *b; IS_MEMBER{Pre}(b, SIZE_NAMES) && lex_less_at{Pre,Pre}(a, b, j) ==>
      !lex_less{Pre,Post}(b, a, n);
*/
static void suffix(int a[], SIZES, int j);

/*@ requires IS_ARRAY(a, n) && IS_MEMBER(a, SIZE_NAMES);
    assigns a[0 .. n - 1];
    ensures \result == 0 || \result == 1;
    ensures sound: IS_MEMBER(a, SIZE_NAMES);
    ensures progress: \result == 1 ==> lex_less{Pre,Post}(a, a, n);
    ensures exhaustive: \forall int *b; IS_MEMBER{Pre}(b, SIZE_NAMES) && lex_less{Pre,Pre}(a, b, n) ==>
      \result == 1 && !lex_less{Pre,Post}(b, a, n);
*/
LINKAGE int NEXT(int a[], SIZES) {
    /*@ loop invariant -1 <= j < n;
        loop invariant \forall integer i; j < i < n ==> !is_rev(a, SIZE_NAMES, i);
        loop invariant \forall int *b; IS_MEMBER(b, SIZE_NAMES) ==>
          \forall integer i; j < i < n ==> !lex_less_at{Here,Here}(a, b, i);
        loop assigns j;
        loop variant j;
    */
    for (int j = n - 1; j >= 0; j--) {
        if (b_rev(a, SIZE_NAMES, j)) {
            suffix(a, SIZE_NAMES, j);
            //@ assert lex_less_at{Pre,Here}(a, a, j);
            return 1;
        }
    }
    return 0;
}
