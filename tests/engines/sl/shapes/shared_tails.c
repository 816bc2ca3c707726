/* Two versions of a stack share their older entries. */
#include "../arrays/common.h"

struct entry { struct entry *below; int holders; };
static struct entry *keep(struct entry *e) { if (e) e->holders += 1; return e; }
static void let_go(struct entry *e) {
    if (!e || --e->holders > 0) return;
    let_go(e->below);
    free(e);
}
int main(void) {
    struct entry *now = NULL, *saved = NULL, *e;
    while (ANY) {
        if (ANY) { e = sure(malloc(sizeof *e)); e->holders = 1; e->below = now; now = e; }
        else if (ANY) { e = keep(now); let_go(saved); saved = e; }
        else if (ANY) { e = now; now = saved; saved = e; }
        else if (now) { e = EITHER(keep(now->below), now->below); let_go(now); now = e; }
    }
    let_go(now);
    let_go(saved);
    return 0;
}
