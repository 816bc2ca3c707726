/* queue.c with a fault: pop leaves the tail dangling when it takes the last job. */
#include <assert.h>
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

struct job { struct job *next; int id; };
struct queue { struct job *head, *tail; size_t length; };

static void push(struct queue *q, int id) {
    struct job *job = malloc(sizeof *job);
    if (job == NULL) return;
    job->id = id;
    job->next = NULL;
    if (q->tail != NULL) q->tail->next = job; else q->head = job;
    q->tail = job;
    q->length++;
}

static void pop(struct queue *q) {
    struct job *job = q->head;
    q->head = job->next;
    q->length--;
    free(job);
}

int main(void) {
    struct queue q = { NULL, NULL, 0 };
    while (__VERIFIER_nondet_int()) {
        if (__VERIFIER_nondet_int()) push(&q, __VERIFIER_nondet_int());
        else if (q.length > 0) pop(&q);
    }
    while (q.length > 0) pop(&q);
    assert(q.head == NULL);
    return 0;
}
