/* A recursive call clears the divisor after it was tested. */

int __VERIFIER_nondet_int(void);

static void clear(int *numbers, int count) {
    if (count == 0) return;
    numbers[count - 1] = 0;
    clear(numbers, count - 1);
}

int main(void) {
    int n = __VERIFIER_nondet_int();
    if (n < 1 || n > 50) return 0;
    int numbers[50];
    for (int i = 0; i < n; i++) numbers[i] = __VERIFIER_nondet_int();
    if (numbers[n - 1] <= 0) return 0;
    clear(numbers, n);
    return 10 / numbers[n - 1] == 0;
}
