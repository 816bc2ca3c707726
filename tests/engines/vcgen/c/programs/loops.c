/*@ predicate zero(int *a, integer from, integer to) = \forall integer i; from <= i < to ==> a[i] == 0; */

/*@ requires 0 <= n && \valid(a + (0 .. n)); assigns a[0 .. n - 1]; ensures zero(a, 0, n); */
void inferred_from_contract_ok(int *a, int n) {
    //@ loop invariant 0 <= i <= n && zero(a, 0, i);
    for (int i = 0; i < n; i++) a[i] = 0;
}

/*@ requires 2 <= n && \valid(a + (0 .. n)); ensures a[0] == \old(a[0]) && a[n] == \old(a[n]); */
void inferred_from_writes_ok(int *a, int n) {
    //@ loop invariant 1 <= i <= n;
    for (int i = 1; i < n; i++) a[i] = 0;
}

/*@ requires 0 <= n && \valid(a + (0 .. n - 1)); assigns a[0 .. n - 1];
    ensures \forall integer i; 0 <= i < n ==> a[i] == \old(a[i]) / 2; */
void inferred_rest_ok(int *a, int n) {
    //@ loop invariant 0 <= i <= n && \forall integer j; i <= j < n ==> a[j] == \at(a[j], Pre) / 2;
    for (int i = n; i > 0; i--) a[i - 1] /= 2;
}

/*@ requires 2 <= n && \valid(a + (0 .. n));
    ensures a[1] == \old(a[1]); */ // postcondition
void inferred_bad(int *a, int n) {
    //@ loop invariant 1 <= i <= n;
    for (int i = 1; i < n; i++) a[i] = 0;
}

/*@ requires 0 <= n && \valid(a + (0 .. n - 1)); ensures zero(a, 0, n); */
void invariant_weak(int *a, int n) {
    //@ loop invariant 0 <= i <= n;
    for (int i = 0; i < n; i++) a[i] = 0;
}

/*@ requires 0 <= n; assigns \nothing; */
void on_entry_bad(int n) {
    //@ loop invariant 0 <= i < n; // invariant
    for (int i = 0; i < n; i++) {}
}

/*@ requires 0 <= n; ensures \result == 0; */
int unlisted_variable_bad(int n) {
    int last = 0;
    /*@ loop invariant 0 <= i <= n;
        loop assigns i; */ // assigns
    for (int i = 0; i < n; i++) last = i;
    return last;
}

/*@ requires 0 <= n && \valid(a + (0 .. n - 1)); assigns a[0 .. n - 1]; */
void growing_frame_ok(int *a, int n) {
    /*@ loop invariant 0 <= i <= n; loop assigns i, a[0 .. i - 1]; loop variant n - i; */
    for (int i = 0; i < n; i++) {
        //@ assert a[i] == \at(a[\at(i, Here)], LoopEntry);
        a[i] = 1;
        //@ assert i == \at(i, LoopCurrent);
    }
}

/*@ requires 0 <= n <= 100; assigns \nothing; */
void variant_bad(int n) {
    /*@ loop invariant 0 <= i <= n;
        loop variant i; */ // variant
    for (int i = 0; i < n; i++) {}
}

/*@ requires 0 <= n; terminates \true; */
void no_variant_weak(int n) {
    //@ loop invariant 0 <= n;
    while (n > 0) n--;
}

/*@ requires 0 <= n; ensures \result == 0; */
int endless_bad(int n) {
    //@ loop invariant 0 <= n;
    while (n > 0) n = n == 3 ? 3 : n - 1; // nontermination
    return n;
}

/*@ requires 0 <= n <= 1000 && \valid_read(a + (0 .. n - 1));
    requires \forall integer i; 0 <= i < n ==> 0 <= a[i] <= 1000;
    ensures \result == \sum(0, n - 1, \lambda integer i; a[i]); */
int sum_ok(const int *a, int n) {
    int total = 0, i = 0;
    /*@ loop invariant 0 <= i <= n && 0 <= total <= 1000 * i;
        loop invariant total == \sum(0, i - 1, \lambda integer j; a[j]); */
    while (i < n) total += a[i++];
    return total;
}

/*@ requires 0 <= n && \valid_read(a + (0 .. n - 1));
    ensures \result == \numof(0, n - 1, \lambda integer i; a[i] < 0); */
int counts_bad(const int *a, int n) {
    int found = 0;
    /*@ loop invariant 0 <= found <= i <= n;
        loop invariant found == \numof(0, i - 1, \lambda integer j; a[j] < 0); */ // invariant
    for (int i = 0; i < n; i++) found += a[i] <= 0;
    return found;
}

/*@ requires 0 <= n <= 100; ensures \result == 2 * n; */
int ghost_ok(int n) {
    int total = 0;
    //@ ghost int turns = 0;
    /*@ loop invariant 0 <= n && turns + n == \at(n, Pre) && total == 2 * turns && 0 <= turns;
        loop variant n; */
    while (n > 0) {
        //@ ghost Before: turns++;
        total += 2, n--;
        //@ assert total == \at(total, Before) + 2;
    }
    return total;
}

/*@ requires 0 < n <= 30; ensures \result == n * n; */
int nested_ok(int n) {
    int total = 0;
    //@ loop invariant 0 <= i <= n && total == i * n;
    for (int i = 0; i < n; i++) {
        int j = 0;
        //@ loop invariant 0 <= j < n && total == i * n + j;
        do total++;
        while (++j < n);
    }
    return total;
}
