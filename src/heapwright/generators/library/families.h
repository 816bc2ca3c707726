/* What each family is. An array has n cells; where there is a k, its values lie below k. */
#ifndef HEAPWRIGHT_FAMILIES_H
#define HEAPWRIGHT_FAMILIES_H

/*@ predicate is_fct(int *a, integer n, integer k) = \forall integer i; 0 <= i < n ==> 0 <= a[i] < k;

    predicate is_endofct(int *a, integer n) = is_fct(a, n, n);

    predicate is_subset(int *a, integer n) = is_fct(a, n, 2);

    // Each value is at most one above the value before it.
    predicate is_rgf(int *a, integer n) =
      (\forall integer i; 0 <= i < n ==> 0 <= a[i] <= i) &&
      (\forall integer i; 0 < i < n ==> a[i] <= a[i - 1] + 1);

    // Each value is at most one above the greatest value before it.
    predicate is_rgf_max(int *a, integer n) =
      (\forall integer i; 0 <= i < n ==> 0 <= a[i] <= i) &&
      (\forall integer i; 0 < i < n ==> \exists integer j; 0 <= j < i && a[i] <= a[j] + 1);

    predicate is_sorted(int *a, integer n, integer k) =
      is_fct(a, n, k) && (\forall integer i, j; 0 <= i < j < n ==> a[i] <= a[j]);

    // Strictly increasing, which leaves room for each value between two cells.
    predicate is_comb(int *a, integer n, integer k) =
      is_fct(a, n, k) && (\forall integer i, j; 0 <= i < j < n ==> a[i] + (j - i) <= a[j]);

    predicate is_inj(int *a, integer n, integer k) =
      is_fct(a, n, k) && (\forall integer i, j; 0 <= i < j < n ==> a[i] != a[j]);

    predicate takes_value(int *a, integer n, integer v) = \exists integer i; 0 <= i < n && a[i] == v;

    predicate is_surj(int *a, integer n, integer k) =
      is_fct(a, n, k) && (\forall integer v; 0 <= v < k ==> takes_value(a, n, v));

    predicate is_perm(int *a, integer n) = is_inj(a, n, n) && is_surj(a, n, n);

    predicate is_endoinj(int *a, integer n) = is_inj(a, n, n);

    predicate is_endosurj(int *a, integer n) = is_surj(a, n, n);

    predicate is_invol(int *a, integer n) =
      is_perm(a, n) && (\forall integer i; 0 <= i < n ==> a[a[i]] == i);

    predicate is_derang(int *a, integer n) =
      is_perm(a, n) && (\forall integer i; 0 <= i < n ==> a[i] != i);
*/

#endif
