/* A write of one byte may make the divisor 0. */

int __VERIFIER_nondet_int(void);

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 2 || n > 50) return 0;
    int k = __VERIFIER_nondet_int();
    if (k < 0 || k > 4 * n - 1) return 0;
    int divisors[50];
    for (int i = 0; i < n; i++) divisors[i] = 1;
    ((char *)divisors)[k] = 0;
    return 10 / divisors[0] == 0;
}
