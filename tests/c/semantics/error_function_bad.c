#include "../drive.h"
void reach_error(void) {}
int main(void) {
    if (ANY) reach_error(); // assertion
    return 0;
}
