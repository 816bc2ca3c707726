/*@ requires 0 <= n && \valid(a + (0 .. n - 1));
    assigns a[0 .. n - 1];
    ensures filled: \forall integer i; 0 <= i < n ==> a[i] == value;
*/
void fill(int *a, int n, int value) {
    /*@ loop invariant 0 <= i <= n;
        loop variant n - i;
    */
    for (int i = 0; i < n; i++)
        a[i] = value;
}
