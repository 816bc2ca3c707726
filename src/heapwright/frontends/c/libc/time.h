/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
#include <stddef.h>
#define CLOCKS_PER_SEC ((clock_t)1000000)
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define TIME_UTC 1
typedef long time_t, clock_t;
struct timespec { time_t tv_sec; long tv_nsec; };
struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
    long tm_gmtoff;
    const char *tm_zone;
};
clock_t clock(void);
double difftime(time_t, time_t);
time_t time(time_t *), mktime(struct tm *), timegm(struct tm *);
int clock_gettime(int, struct timespec *), timespec_get(struct timespec *, int);
int nanosleep(const struct timespec *, struct timespec *);
struct tm *gmtime(const time_t *), *gmtime_r(const time_t *, struct tm *);
struct tm *localtime(const time_t *), *localtime_r(const time_t *, struct tm *);
char *asctime(const struct tm *), *asctime_r(const struct tm *, char *);
char *ctime(const time_t *), *ctime_r(const time_t *, char *);
size_t strftime(char *, size_t, const char *, const struct tm *);
