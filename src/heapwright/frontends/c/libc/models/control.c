/* Signals and locks, as far as a program with one thread and no handler uses them. */
#include <errno.h>

#include "model.h"

#define IGNORE 1
#define LAST_SIGNAL 64

/* The earlier handler is the default, or the parent has had the signal ignored. */
void *model_signal(int number, void *handler) {
    if (handler && handler != (void *)IGNORE) __heapwright_unmodelled("a handler of a signal is not modelled");
    if (number < 1 || number > LAST_SIGNAL || number == 9 || number == 19 || number == 32 || number == 33)
        return __set_errno(EINVAL), (void *)-1;
    return __heapwright_between("signal", 0, 1) ? (void *)IGNORE : NULL;
}

/* The first `int` of a mutex says whether it is held. What depends on its kind is not modelled. */
static int change(int *mutex, int from, int to) {
    if (*mutex != from) __heapwright_unmodelled("a mutex that is locked twice, or is not locked, is not modelled");
    *mutex = to;
    return 0;
}

int model_pthread_mutex_init(int *mutex, const int *attributes) {
    if (attributes) __heapwright_readable(attributes, sizeof *attributes);
    __heapwright_writable(mutex, sizeof(void *) == 8 ? 40 : 24);
    *mutex = 0;
    return 0;
}

int model_pthread_mutex_lock(int *mutex) { return change(mutex, 0, 1); }
int model_pthread_mutex_unlock(int *mutex) { return change(mutex, 1, 0); }
int model_pthread_mutex_destroy(int *mutex) { return change(mutex, 0, -1); }

int model_pthread_once(int *state, void (*function)(void)) {
    if (*state == 1) __heapwright_unmodelled("`pthread_once` inside its own function is not modelled");
    if (!*state) *state = 1, function(), *state = 2;
    return 0;
}
