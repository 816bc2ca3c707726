#include <stdlib.h>
struct node { struct node *next; int value; };
struct queue { struct node *head; struct node *tail; };
struct queue *queue_new(void) { return calloc(1, sizeof(struct queue)); }
int queue_push(struct queue *q, int value) {
    struct node *n = malloc(sizeof *n);
    if (!n) return -1;
    n->next = NULL; n->value = value;
    if (q->tail) q->tail->next = n; else q->head = n;
    q->tail = n;
    return 0;
}
int queue_is_finished(struct queue *q) { return q->head == NULL; }
void queue_clear(struct queue *q) {
    while (q->head) { struct node *n = q->head; q->head = n->next; free(n); }
    q->tail = NULL;
}
void queue_free(struct queue *q) {
    while (q->head) { struct node *n = q->head; q->head = n->next; free(n); }
    free(q);
}
