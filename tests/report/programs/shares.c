/* A stack of handles, which share objects that count their references. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

struct text { unsigned long users; };
struct handle { struct handle *below; struct text *text; };

int main(void) {
    struct handle *top = NULL;
    while (__VERIFIER_nondet_int()) {
        struct handle *fresh = malloc(sizeof *fresh);
        if (!fresh) abort();
        fresh->text = top && __VERIFIER_nondet_int() ? top->text : calloc(1, sizeof(struct text));
        if (!fresh->text) abort();
        fresh->text->users++;
        fresh->below = top;
        top = fresh;
    }
    while (top) {
        struct handle *old = top;
        top = old->below;
        struct text *text = old->text;
        if (--text->users == 0) free(text);
        free(old);
    }
    return 0;
}
