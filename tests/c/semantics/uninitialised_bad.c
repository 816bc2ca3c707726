#include "../drive.h"
struct box { int *content; };
int main(void) {
    struct box *box = NEW(struct box);
    *box->content = 1; // invalid-deref
    free(box);
    return 0;
}
