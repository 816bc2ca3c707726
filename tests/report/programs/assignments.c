/* Each way in which the source may write to memory, and at last a fault. */
#include <stdlib.h>

struct point { int x, y; };
struct node { struct node *next; int key; struct point at; };
union word { char low; long all; };
struct flags { unsigned low : 3, wide : 9; float weight; };
#define RESET a->next->key = 0

static struct point diagonal(int x) { return (struct point){x, x}; }
static int sum(struct point p) { return p.x + p.y; }

int main(void) {
    struct node *a = calloc(1, sizeof *a), *b = malloc(sizeof *b);
    if (!a || !b) abort();
    *b = (struct node){NULL, a->key, {1, 2}};
    a->next = b;
    a->next->key++;
    a->next->key+=2;
    RESET;
    union word w = {1};
    b->at = diagonal(4);
    int *pair = (int[]){7, 8};
    pair[1] = sum(b->at);
    *pair++ = 5;
    struct flags f;
    f.wide = 300;
    f.weight = 1.5;
    return b->next->key + w.low;
}
