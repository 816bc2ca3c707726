#include "../drive.h"
int main(void) {
    int n = ANY;
    if (n < 1 || n > 1000) return 0;
    int *numbers = must(malloc(n * sizeof *numbers));
    for (int i = 0; i <= n; i++) numbers[i] = i; // invalid-deref
    free(numbers);
    return 0;
}
