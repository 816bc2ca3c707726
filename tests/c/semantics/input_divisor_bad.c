#include "../drive.h"
int main(void) {
    return 100 % ANY; // arithmetic
}
