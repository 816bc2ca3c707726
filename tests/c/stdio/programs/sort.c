/* Sorts numbers. The fault grows the array one number too late. */
#include <stdio.h>
#include <stdlib.h>

static int compare(const void *one, const void *other) {
    int a = *(const int *)one, b = *(const int *)other;
    return (a > b) - (a < b);
}

int main(void) {
    size_t count = 0, room = 8;
    int number, *numbers = malloc(room * sizeof *numbers);
    if (!numbers) return 1;
    while (count < 100000 && scanf("%d", &number) == 1) {
        if (count >= room + FAULT) {
            int *larger = realloc(numbers, 2 * room * sizeof *numbers);
            if (!larger) return free(numbers), 1;
            numbers = larger, room *= 2;
        }
        numbers[count++] = number;
    }
    qsort(numbers, count, sizeof *numbers, compare);
    for (size_t i = 0; i < count; i++) printf("%d\n", numbers[i]);
    free(numbers);
}
