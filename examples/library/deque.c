/* A container library: no main and no annotations. Each -DFAULT plants one fault. */
#include <stdlib.h>

typedef struct item { struct item *next, *prev; void *value; } item;
typedef struct { item *first, *last; unsigned count; } deque;
typedef struct { deque *owner; item *at; } cursor;

deque *deque_new(void) { return calloc(1, sizeof(deque)); }

int deque_push(deque *d, void *value) {
    item *fresh = malloc(sizeof *fresh);
#if FAULT != 1
    if (!fresh) return 0;
#endif
    *fresh = (item){ NULL, d->last, value };
    *(d->last ? &d->last->next : &d->first) = fresh;
    d->last = fresh;
    d->count++;
    return 1;
}

static void unlink_item(deque *d, item *old) {
    *(old->prev ? &old->prev->next : &d->first) = old->next;
    *(old->next ? &old->next->prev : &d->last) = old->prev;
    d->count--;
    free(old);
}

void *deque_front(deque *d) {
#if FAULT != 2
    if (d->count == 0) return NULL;
#endif
    return d->first->value;
}

void *deque_at(deque *d, unsigned index) {
    if (index >= d->count) return NULL;
    item *at = d->first;
    while (index--) at = at->next;
    return at->value;
}

void deque_remove_if(deque *d, int (*matches)(void *)) {
    for (item *at = d->first, *next; at; at = next) {
        next = at->next;
        if (matches(at->value)) unlink_item(d, at);
    }
}

/* Moves all of `other` to the end of `d`. */
void deque_join(deque *d, deque *other) {
    if (!other->first) return;
    other->first->prev = d->last;
    *(d->last ? &d->last->next : &d->first) = other->first;
#if FAULT == 3
    if (!d->last)
#endif
    d->last = other->last;
    d->count += other->count;
    *other = (deque){ NULL, NULL, 0 };
}

void deque_cursor_init(cursor *c, deque *d) { c->owner = d; c->at = d->first; }
void deque_cursor_step(cursor *c) { if (c->at) c->at = c->at->next; }

void deque_cursor_erase(cursor *c) {
    item *old = c->at;
    if (!old) return;
    c->at = old->next;
    unlink_item(c->owner, old);
}

void deque_free(deque *d) {
    while (d->first) unlink_item(d, d->first);
    free(d);
}
