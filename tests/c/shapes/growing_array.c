#include "../drive.h"
int main(void) {
    size_t length = 0, capacity = 2;
    int *numbers = must(malloc(capacity * sizeof *numbers));
    while (ANY) {
#ifdef FAULT
        if (length > capacity) {
#else
        if (length == capacity) {
#endif
            if (capacity > 1000000) break;
            capacity *= 2;
            numbers = must(realloc(numbers, capacity * sizeof *numbers));
        }
        numbers[length++] = ANY;
    }
    for (size_t i = 1; i < length; i++) numbers[i] = numbers[i - 1];
    free(numbers);
    return 0;
}
