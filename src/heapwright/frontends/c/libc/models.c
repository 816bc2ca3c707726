#define model___errno_location unused
#include "models/commands.c"
#include "models/allocation.c"
#include "models/string.c"
#include "models/numbers.c"
#include "models/stdio.c"
#include "models/sort.c"
#undef model___errno_location
int *model___errno_location(void) {
    static int heapwright_errno;
    return &heapwright_errno;
}
