/*@ predicate sorted(int *a, integer n) = \forall integer i, j; 0 <= i < j < n ==> a[i] <= a[j];
    predicate absent(int *a, integer from, integer to, int key) =
      \forall integer i; from <= i < to ==> a[i] != key;
*/

/*@ requires 0 <= n && \valid_read(a + (0 .. n - 1)) && sorted(a, n);
    assigns \nothing;
    ensures found: \result >= 0 ==> \result < n && a[\result] == key;
    ensures missing: \result < 0 ==> absent(a, 0, n, key);
*/
int search(const int *a, int n, int key) {
    int low = 0, high = n;
    /*@ loop invariant bounds: 0 <= low <= high <= n;
        loop invariant outside: absent(a, 0, low, key) && absent(a, high, n, key);
        loop variant high - low;
    */
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (a[middle] == key)
            return middle;
        if (a[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}
