#include "../drive.h"
#include "stack.h"
static int helper(void) { return 2; }
int main(void) {
    stack_free(stack_new());
    assert(stacks == 1 && helper() == 2);
    return 0;
}
