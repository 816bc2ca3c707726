#include <stdlib.h>

struct job { struct job *next; };

/*@ requires \list(jobs, next);
    ensures \list(\result, next);
*/
struct job *reorder(struct job *jobs);

/*@ requires \list(jobs, next) && jobs != \null;
    ensures \list(\result, next);
*/
struct job *finish(struct job *jobs) {
    struct job *rest = jobs->next;
    free(jobs);
    return rest;
}

/*@ requires \list(jobs, next); */
void run_all(struct job *jobs) {
    //@ loop invariant \list(jobs, next);
    while ((jobs = reorder(jobs)))
        jobs = finish(jobs);
    //@ assert jobs == \null;
}
