#include <stdlib.h>
#include <string.h>

struct vector { int *items; size_t length, capacity; };

struct vector *vector_new(void) {
    struct vector *v = malloc(sizeof *v);
    if (!v) return NULL;
    v->length = 0;
    v->capacity = 8;
    v->items = malloc(v->capacity * sizeof *v->items);
    if (v->items) return v;
    free(v);
    return NULL;
}

int vector_insert(struct vector *v, size_t index, int item) {
    if (index > v->length) return 0;
    if (v->length == v->capacity) {
        int *larger = realloc(v->items, 2 * v->capacity * sizeof *larger);
        if (!larger) return 0;
        v->items = larger;
        v->capacity *= 2;
    }
    memmove(v->items + index + 1, v->items + index, (v->length - index) * sizeof item);
    v->items[index] = item;
    v->length++;
    return 1;
}

int vector_get(struct vector *v, size_t index) { return index < v->length ? v->items[index] : 0; }

void vector_dump(struct vector *v) { __asm__("cpuid"); }

void vector_free(struct vector *v) {
    free(v->items);
    free(v);
}
