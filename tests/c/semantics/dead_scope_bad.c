#include "../drive.h"
int main(void) {
    int *p;
    { int local = 1; p = &local; }
    return *p; // invalid-deref
}
