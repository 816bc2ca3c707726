/* The lexicographic order on arrays, and the macros with which a pattern names its functions. */
#ifndef HEAPWRIGHT_ORDER_H
#define HEAPWRIGHT_ORDER_H

#define JOINED(left, right) left##right
#define JOIN(left, right) JOINED(left, right)

/* In each of these, `a` is read in the state K and `b` in the state L. */
/*@ predicate lex_same{K,L}(int *a, int *b, integer n) =
      \forall integer i; 0 <= i < n ==> \at(a[i], K) == \at(b[i], L);

    predicate lex_less_at{K,L}(int *a, int *b, integer i) =
      (\forall integer j; 0 <= j < i ==> \at(a[j], K) == \at(b[j], L)) && \at(a[i], K) < \at(b[i], L);

    predicate lex_less{K,L}(int *a, int *b, integer n) =
      \exists integer i; 0 <= i < n && lex_less_at{K,L}(a, b, i);
*/

#endif
