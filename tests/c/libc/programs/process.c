/* The end of a program, and what is not modelled. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "common.h"

static char *kept;
static void release(void) { free(kept); } // invalid-free
static void forget(void) { free(kept), kept = NULL; }
static void leave(void) { exit(1); } // invalid-deref
static void *work(void *argument) { return argument; }
static void handle(int number) {}

int handler_after_return_bad(void) { atexit(release); kept = malloc(1); free(kept); }
int handler_after_exit_bad(void) { atexit(release); atexit(release); kept = malloc(1); exit(0); }
int exit_in_a_handler_bad(void) { atexit(leave); }
int last_handler_first_ok(void) { atexit(release); atexit(forget); kept = malloc(1); }
int no_handler_after_quick_end_ok(void) { atexit(release); kept = (char *)&kept; _exit(0); }

int terminal_bad(void) { assert(isatty(0)); } // assertion
int identity_ok(void) { assert(getpid() > 0 && getpid() == getpid()); sleep(1); signal(SIGPIPE, SIG_IGN); }
int directory_fits_bad(void) { char path[8]; return strlen(getcwd(path, sizeof path)); } // invalid-deref
int directory_ok(void) { char path[80]; return getcwd(path, sizeof path) ? strlen(path) : 0; }

int jump_unknown(void) { jmp_buf place; if (!setjmp(place)) longjmp(place, 1); }
int thread_unknown(void) { pthread_t thread; pthread_create(&thread, NULL, work, NULL); }
int handler_of_a_signal_unknown(void) { signal(SIGINT, handle); }
int lock_ok(void) { static pthread_mutex_t lock; pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock); }
