#include "../drive.h"
#include <stdio.h>
int main(void) {
    int table[4] = { 0 }, index;
    long amount;
    while (scanf("%d %ld", &index, &amount) == 2)
        if (index >= 0 && index <= 4) table[index] += amount; // invalid-deref
    return 0;
}
