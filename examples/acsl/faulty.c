/*@ requires 0 < n && \valid_read(a + (0 .. n - 1));
    assigns \nothing;
    ensures greatest: \forall integer i; 0 <= i < n ==> a[i] <= \result;
*/
int maximum(const int *a, int n) {
    int best = a[0];
    /*@ loop invariant 1 <= i <= n;
        loop invariant \forall integer j; 0 <= j < i ==> a[j] <= best;
        loop variant n - i;
    */
    for (int i = 1; i < n - 1; i++)
        if (a[i] > best)
            best = a[i];
    return best;
}
