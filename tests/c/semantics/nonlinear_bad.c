#include "../drive.h"
int main(void) {
    unsigned a = ANY, b = ANY;
    if (a < 100 && b < 100 && a > 1 && b > 1) assert(a * b != 391); // assertion
    return 0;
}
