/*@ logic integer total{L}(int *a, integer from, integer to) =
      to <= from ? 0 : total(a, from, to - 1) + a[to - 1];

    lemma split_ok: \forall int *a, integer i, j, k;
      i <= j <= k ==> total(a, i, k) == total(a, i, j) + total(a, j, k);

    lemma framed_ok{K,L}: \forall int *a, integer i, j;
      (\forall integer m; i <= m < j ==> \at(a[m], K) == \at(a[m], L)) ==> total{K}(a, i, j) == total{L}(a, i, j);

    lemma gauss_ok: \forall integer n; 0 <= n ==> 2 * \sum(1, n, \lambda integer i; i) == n * (n + 1);

    inductive even(integer n) {
      case zero: even(0);
      case step: \forall integer n; even(n) ==> even(n + 2);
    }

    lemma four_ok: even(4);
    lemma parity_ok: \forall integer n; even(n) ==> n >= 0 && n % 2 == 0;

    predicate odd(integer n) = n > 0 && not_odd(n - 1);
    predicate not_odd(integer n) = n <= 0 || odd(n - 1);
    lemma mutual_ok: odd(1) && !odd(2);

    axiomatic Tickets {
      type ticket;
      logic integer age(ticket t);
      logic ticket older(ticket t);
      axiom ages: \forall ticket t; age(older(t)) == age(t) + 1;
    }

    lemma twice_ok: \forall ticket t; age(older(older(t))) == age(t) + 2;

    lemma bounded_weak: \forall int *a, integer n; total(a, 0, n) <= n;
    lemma needle_weak: \forall integer x; x != 987654321;

    logic integer endless(integer n) = endless(n) + 1;
    lemma inconsistent_unknown: endless(0) == 5;

    inductive liar(integer n) { case flips: \forall integer n; !liar(n) ==> liar(n); }
    lemma negative_unknown: liar(0);
*/
