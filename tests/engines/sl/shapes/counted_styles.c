/* Paragraphs share styles, which count their holders and own a name. */
#include "../arrays/common.h"

struct style { unsigned users; char *name; };
struct paragraph { struct style *style; struct paragraph *next; };
static struct style *use(struct style *s) { s->users++; return s; }
static void leave(struct style *s) { if (--s->users == 0) { free(s->name); free(s); } }
int main(void) {
    struct paragraph *text = NULL, *p;
    while (ANY) {
        if (ANY || !text) {
            struct style *s = sure(calloc(1, sizeof *s));
            s->name = sure(malloc(4));
            p = sure(malloc(sizeof *p));
            p->style = use(s); p->next = text; text = p;
        } else if (ANY) {
            for (p = text; p->next && ANY;) p = p->next;
            struct style *old = text->style;
            if (EITHER(0, 1)) leave(old);
            text->style = use(p->style);
            if (EITHER(1, 0)) leave(old);
        } else {
            p = text; text = p->next;
            p->style->name[0] = 0;
            leave(p->style); free(p);
        }
    }
    while ((p = text)) { text = p->next; leave(p->style); free(p); }
    return 0;
}
