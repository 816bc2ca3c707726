/* The least way to continue an array. */
#ifndef HEAPWRIGHT_FILL_H
#define HEAPWRIGHT_FILL_H

/*@ requires 0 <= from <= n && \valid(a + (0 .. n - 1));
    assigns a[from .. n - 1];
    ensures \forall integer i; from <= i < n ==> a[i] == value;
*/
static inline void fill_from(int a[], int n, int from, int value) {
    /*@ loop invariant from <= i <= n;
        loop invariant \forall integer m; from <= m < i ==> a[m] == value;
        loop assigns i, a[from .. n - 1];
        loop variant n - i;
    */
    for (int i = from; i < n; i++)
        a[i] = value;
}

/*@ requires 0 <= from <= n && \valid(a + (0 .. n - 1));
    requires 0 <= value && value + (n - from) <= 0x7fffffff;
    assigns a[from .. n - 1];
    ensures \forall integer i; from <= i < n ==> a[i] == value + (i - from);
*/
static inline void count_from(int a[], int n, int from, int value) {
    /*@ loop invariant from <= i <= n;
        loop invariant \forall integer m; from <= m < i ==> a[m] == value + (m - from);
        loop assigns i, a[from .. n - 1];
        loop variant n - i;
    */
    for (int i = from; i < n; i++)
        a[i] = value + (i - from);
}

#endif
