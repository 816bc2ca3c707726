/* Between seconds and dates. The arithmetic is exact and has no branch, so an unknown time costs no cases.

   Days are counted from the first of March of a year so long ago that no count is negative. The leap day
   is then the last of its year, and every five months have 153 days. */
#include <errno.h>
#include <time.h>

#include "model.h"

#define DAY 86400
#define ERA_DAYS 146097 /* in 400 years */
#define ERAS 8000000ll
#define EPOCH_DAY (ERAS * ERA_DAYS + 719468)
#define FIRST_TIME -67768040609740800 /* The year of any time outside these two is no `int`. */
#define LAST_TIME 67768036191676799
#define WIDEST_ZONE (26 * 3600)

static long long days_before_march(long long year) { return year * 365 + year / 4 - year / 100 + year / 400; }

/* `month` counts from January 1900, and may be negative. */
static long long first_day_of(long long month) {
    long long count = month - 2 + (ERAS * 400 + 1900) * 12;
    return days_before_march(count / 12) + (153 * (count % 12) + 2) / 5;
}

static struct tm *split(long long time, struct tm *date) {
    if (time < FIRST_TIME || time > LAST_TIME) return __set_errno(EOVERFLOW), NULL;
    __may_set_errno(ENOENT); /* glibc looks for the zone's file. */
    long long count = time + EPOCH_DAY * DAY, days = count / DAY, seconds = count % DAY, of_era = days % ERA_DAYS;
    long long year = days / ERA_DAYS * 400 + (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
    long long since_march = __heapwright_bounded(days - days_before_march(year), 0, 365);
    long long month = (5 * since_march + 2) / 153;
    year = __heapwright_bounded(year + month / 10 - ERAS * 400 - 1900, -MOST_INT - 1, MOST_INT);
    date->tm_sec = seconds % 60;
    date->tm_min = seconds / 60 % 60;
    date->tm_hour = seconds / 3600;
    date->tm_mday = __heapwright_bounded(since_march - (153 * month + 2) / 5 + 1, 1, 31);
    date->tm_mon = (month + 2) % 12;
    date->tm_year = year;
    date->tm_wday = (days + 3) % 7;
    date->tm_yday = __heapwright_bounded(days - first_day_of(year * 12), 0, 365);
    date->tm_isdst = 0;
    date->tm_gmtoff = 0;
    date->tm_zone = "GMT";
    return date;
}

static long long join(const struct tm *date) {
    long long days = first_day_of(date->tm_year * 12ll + date->tm_mon) + date->tm_mday - 1 - EPOCH_DAY;
    return days * DAY + date->tm_hour * 3600ll + date->tm_min * 60ll + date->tm_sec;
}

/* A zone is any offset that stays the same, or else one that changes in a way that is not modelled. */
static long long zone_offset(int may_change, int *is_summer) {
    static _Bool has_zone;
    static int zone;
    if (!has_zone) has_zone = 1, zone = UNUSUAL("time zone", -WIDEST_ZONE, WIDEST_ZONE);
    *is_summer = 0;
    if (!may_change && !UNUSUAL("time zone", 0, 1)) return zone;
    *is_summer = __heapwright_between("", 0, 1);
    return __heapwright_between("", -WIDEST_ZONE, WIDEST_ZONE);
}

static struct tm *split_locally(long long time, long long offset, int is_summer, struct tm *date) {
    if (time < FIRST_TIME - WIDEST_ZONE || time > LAST_TIME + WIDEST_ZONE) return __set_errno(EOVERFLOW), NULL;
    if (!split(time + offset, date)) return NULL;
    date->tm_isdst = is_summer;
    date->tm_gmtoff = offset;
    date->tm_zone = __heapwright_text("unusual time zone");
    return date;
}

static struct tm shared_date;

struct tm *model_gmtime_r(const time_t *time, struct tm *date) { return split(*time, date); }
struct tm *model_gmtime(const time_t *time) { return split(*time, &shared_date); }

struct tm *model_localtime_r(const time_t *time, struct tm *date) {
    int is_summer;
    long long offset = zone_offset(0, &is_summer);
    return split_locally(*time, offset, is_summer, date);
}

struct tm *model_localtime(const time_t *time) { return model_localtime_r(time, &shared_date); }

static int fits(long long time) { return time >= -__LONG_MAX__ - 1 && time <= __LONG_MAX__; }

time_t model_timegm(struct tm *date) {
    long long time = join(date);
    return fits(time) && split(time, date) ? time : (__set_errno(EOVERFLOW), -1);
}

/* A local time that does not exist comes back as another, so the offsets in and out may differ. */
time_t model_mktime(struct tm *date) {
    int is_summer;
    long long time = join(date) - zone_offset(date->tm_isdst > 0, &is_summer), offset = zone_offset(0, &is_summer);
    return fits(time) && split_locally(time, offset, is_summer, date) ? time : (__set_errno(EOVERFLOW), -1);
}
