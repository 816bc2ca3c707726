/* Clocks are inputs. They show any time from the epoch on, and only the monotonic one never goes back. */
#include <errno.h>
#include <time.h>

#include "model.h"

#define LAST_NANOSECOND 999999999
#define THREAD_CLOCK 3

struct timeval { time_t tv_sec; long tv_usec; };

time_t model_time(time_t *copy) {
    time_t now = __heapwright_between("time", -1, __LONG_MAX__);
    if (copy) *copy = now;
    return now;
}

clock_t model_clock(void) { return __heapwright_between("clock", -1, __LONG_MAX__); }

int model_clock_gettime(int clock, struct timespec *now) {
    static struct timespec monotonic;
    if ((clock < 0 || clock > THREAD_CLOCK) && UNUSUAL("clock_gettime", 0, 1)) return __set_errno(EINVAL), -1;
    time_t second = clock == CLOCK_MONOTONIC ? monotonic.tv_sec : 0;
    now->tv_sec = __heapwright_between("clock_gettime", second, __LONG_MAX__);
    long least = clock == CLOCK_MONOTONIC && monotonic.tv_nsec && now->tv_sec == second ? monotonic.tv_nsec : 0;
    now->tv_nsec = __heapwright_between("clock_gettime", least, LAST_NANOSECOND);
    if (clock == CLOCK_MONOTONIC) monotonic = *now;
    return 0;
}

int model_timespec_get(struct timespec *now, int base) {
    if (base != TIME_UTC || UNUSUAL("timespec_get", 0, 1)) return 0;
    return model_clock_gettime(CLOCK_REALTIME, now), base;
}

int model_gettimeofday(struct timeval *now, void *zone) {
    if (zone) __heapwright_havoc(zone, 2 * sizeof(int));
    if (!now) return 0;
    now->tv_sec = __heapwright_between("gettimeofday", 0, __LONG_MAX__);
    now->tv_usec = __heapwright_between("gettimeofday", 0, LAST_NANOSECOND / 1000);
    return 0;
}

int model_nanosleep(const struct timespec *wanted, struct timespec *left) {
    if (wanted->tv_sec < 0 || wanted->tv_nsec < 0 || wanted->tv_nsec > LAST_NANOSECOND) return __set_errno(EINVAL), -1;
    if (!UNUSUAL("nanosleep", 0, 1)) return 0;
    if (left) {
        left->tv_sec = __heapwright_between("", 0, wanted->tv_sec);
        left->tv_nsec = __heapwright_between("", 0, LAST_NANOSECOND);
    }
    return __set_errno(EINTR), -1;
}

double model_difftime(time_t end, time_t start) { return (long double)end - (long double)start; }
