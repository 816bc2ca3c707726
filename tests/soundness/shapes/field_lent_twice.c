/* Two parameters lead to one field, by a computed and by a constant index. */
#include "../../engines/sl/arrays/common.h"

struct pair { size_t holders; int *slots[2]; };
static int target;
static void let_go(struct pair *p) { if (--p->holders == 0) free(p); }
static void set(int **one, int **other) {
    if (ANY) set(one, other);
    else *other = &target, *one = NULL;
}
int main(void) {
    struct pair *p = sure(calloc(1, sizeof *p));
    int index = ANY;
    p->holders++;
    if (index == 0) set(&p->slots[index], &p->slots[0]), *p->slots[0] = 1;
    let_go(p);
}
