#include <stdlib.h>
struct vector { int *items; unsigned length; unsigned capacity; };
struct vector *vector_new(void) { return calloc(1, sizeof(struct vector)); }
int vector_push(struct vector *v, int item) {
    if (v->length == v->capacity) {
        unsigned capacity = v->capacity ? 2 * v->capacity : 4;
        int *items = realloc(v->items, capacity * sizeof *items);
        if (!items) return 0;
        v->items = items; v->capacity = capacity;
    }
    v->items[v->length++] = item;
    return 1;
}
int vector_get(struct vector *v, unsigned i) { return v->items[i]; }
void vector_free(struct vector *v) { free(v->items); free(v); }
