/* Functions that run when the program ends. C promises room for 32 of each kind. */
#include "model.h"

#define PROMISED 32

struct handlers {
    int count;
    _Bool is_running;
    void (*functions[PROMISED])(void);
};

static struct handlers exit_handlers, quick_exit_handlers;

static int add(struct handlers *handlers, void (*function)(void)) {
    if (!function) MISUSE("is given a null pointer");
    if (handlers->count == PROMISED) __heapwright_unmodelled("more than 32 handlers of the exit are not modelled");
    handlers->functions[handlers->count++] = function;
    return 0;
}

static void run(struct handlers *handlers) {
    if (handlers->is_running) MISUSE("ends the program while it is ending");
    handlers->is_running = 1;
    while (handlers->count) handlers->functions[--handlers->count]();
    handlers->is_running = 0;
}

int model_atexit(void (*function)(void)) { return add(&exit_handlers, function); }
int model_at_quick_exit(void (*function)(void)) { return add(&quick_exit_handlers, function); }
void model___run_exit_handlers(void) { run(&exit_handlers); }
void model_quick_exit(int status) { run(&quick_exit_handlers), _Exit(status); }
