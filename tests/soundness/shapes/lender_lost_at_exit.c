/* The only pointer into a block is a field that is lent, and the callee drops it and exits. */
#include "../../engines/sl/arrays/common.h"

struct cell { struct cell *next; size_t holders; };
static void let_go(struct cell *c) { if (--c->holders == 0) free(c); }
static struct cell **field(void) { return &((struct cell *)sure(calloc(1, sizeof(struct cell))))->next; }
static void leave(struct cell **at) {
    if (ANY) leave(at);
    at = NULL;
    exit(0);
}
int main(void) {
    struct cell *c = sure(calloc(1, sizeof *c));
    c->holders++;
    let_go(c);
    leave(field());
}
