#include "../drive.h"
int main(void) {
    int n = ANY;
    return 100 / (n - 7); // arithmetic
}
