/* Dates as text, in the C locale. */
#include <errno.h>
#include <time.h>

#include "model.h"

#define PLAIN "%a %b %e %H:%M:%S %Y\n"
#define PLAIN_SIZE 26 /* with a year of four digits */
#define LONGEST_PLAIN 34

/* `length` goes on counting when the room is used up. */
struct output {
    char *start;
    size_t room, length;
};

static void put(struct output *out, char character) {
    if (out->length < out->room) out->start[out->length] = character;
    out->length++;
}

static void put_text(struct output *out, const char *text, size_t most) {
    for (size_t at = 0; at < most && text[at]; at++) put(out, text[at]);
}

static void put_number(struct output *out, long long number, int width, char padding) {
    if (number < 0) put(out, '-'), number = -number, width--;
    long long unit = 1;
    for (; width > 1 || number >= unit * 10; width--) unit *= 10;
    for (; unit; unit /= 10) put(out, padding != '0' && unit > 1 && number < unit ? padding : '0' + number / unit % 10);
}

static int field(int value, int low, int high) {
    if (value < low || value > high) __heapwright_unmodelled("the text of a date that is out of range is not modelled");
    return value;
}

static const char *weekday(const struct tm *date) {
    return "Sunday\0\0\0\0Monday\0\0\0\0Tuesday\0\0\0Wednesday\0Thursday\0\0Friday\0\0\0\0Saturday" + 10 * field(date->tm_wday, 0, 6);
}

static const char *month(const struct tm *date) {
    return "January\0\0\0February\0\0March\0\0\0\0\0April\0\0\0\0\0May\0\0\0\0\0\0\0June\0\0\0\0\0\0July\0\0\0\0\0\0"
           "August\0\0\0\0September\0October\0\0\0November\0\0December" + 10 * field(date->tm_mon, 0, 11);
}

/* What a conversion stands for, if it is short for others. */
static const char *expansion(char conversion) {
    switch (conversion) {
    case 'c': return "%a %b %e %H:%M:%S %Y";
    case 'D': case 'x': return "%m/%d/%y";
    case 'F': return "%Y-%m-%d";
    case 'r': return "%I:%M:%S %p";
    case 'R': return "%H:%M";
    case 'T': case 'X': return "%H:%M:%S";
    default: return NULL;
    }
}

static void convert(struct output *out, char conversion, const struct tm *date) {
    switch (conversion) {
    case 'a': return put_text(out, weekday(date), 3);
    case 'A': return put_text(out, weekday(date), UNLIMITED);
    case 'b': case 'h': return put_text(out, month(date), 3);
    case 'B': return put_text(out, month(date), UNLIMITED);
    case 'd': return put_number(out, field(date->tm_mday, 1, 31), 2, '0');
    case 'e': return put_number(out, field(date->tm_mday, 1, 31), 2, ' ');
    case 'H': return put_number(out, field(date->tm_hour, 0, 23), 2, '0');
    case 'I': return put_number(out, (field(date->tm_hour, 0, 23) + 11) % 12 + 1, 2, '0');
    case 'j': return put_number(out, field(date->tm_yday, 0, 365) + 1, 3, '0');
    case 'm': return put_number(out, field(date->tm_mon, 0, 11) + 1, 2, '0');
    case 'M': return put_number(out, field(date->tm_min, 0, 59), 2, '0');
    case 'p': return put_text(out, field(date->tm_hour, 0, 23) < 12 ? "AM" : "PM", 2);
    case 'S': return put_number(out, field(date->tm_sec, 0, 61), 2, '0');
    case 'u': return put_number(out, (field(date->tm_wday, 0, 6) + 6) % 7 + 1, 1, '0');
    case 'w': return put_number(out, field(date->tm_wday, 0, 6), 1, '0');
    case 'y': return put_number(out, (date->tm_year % 100 + 100) % 100, 2, '0');
    case 'Y': return put_number(out, field(date->tm_year, -MOST_INT - 1, MOST_INT - 1900) + 1900, 1, '0');
    case 'n': return put(out, '\n');
    case 't': return put(out, '\t');
    case '%': return put(out, '%');
    default: __heapwright_unmodelled("this conversion of `strftime` is not modelled");
    }
}

static void put_format(struct output *out, const char *format, const struct tm *date) {
    for (; *format; format++) {
        if (*format != '%') put(out, *format);
        else if (expansion(*++format)) put_format(out, expansion(*format), date);
        else convert(out, *format, date);
    }
}

/* A text that does not fit leaves any bytes. */
size_t model_strftime(char *to, size_t room, const char *format, const struct tm *date) {
    STRING(format);
    __heapwright_readable(date, sizeof *date);
    struct output out = {to, room, 0};
    if (__heapwright_abstract()) {
        if (__heapwright_vague(format) || strstr(format, "Z")) STRING(date->tm_zone ?: "");
        __heapwright_havoc(to, room);
        if (__heapwright_overlap(to, room, format, strlen(format) + 1)) MISUSE("writes over its format");
        out.length = UP_TO(room);
        if (out.length < room) __heapwright_string(to, out.length);
    } else {
        put_format(&out, format, date);
        if (out.length < room) to[out.length] = 0;
        else __heapwright_havoc(to, room);
    }
    return out.length < room ? out.length : 0;
}

static int is_in_range(const struct tm *date) {
    return date->tm_wday >= 0 && date->tm_wday < 7 && date->tm_mon >= 0 && date->tm_mon < 12 && date->tm_mday > 0 &&
           date->tm_mday < 32 && date->tm_hour >= 0 && date->tm_hour < 24 && date->tm_min >= 0 && date->tm_min < 60 &&
           date->tm_sec >= 0 && date->tm_sec < 62;
}

/* A year of more than four digits gives a longer text, if there is room, or NULL. */
static char *plain(const struct tm *date, char *to, size_t room) {
    int is_long = date->tm_year > 9999 - 1900 || date->tm_year < -999 - 1900;
    if (is_long && (room == PLAIN_SIZE || date->tm_year > MOST_INT - 1900 || UNUSUAL("asctime", 0, 1)))
        return __set_errno(EOVERFLOW), NULL;
    if (!__heapwright_abstract()) return model_strftime(to, room, PLAIN, date), to;
    if (!is_in_range(date)) __heapwright_unmodelled("the text of a date that is out of range is not modelled");
    __heapwright_string(to, __heapwright_between("", PLAIN_SIZE - 4, (is_long ? LONGEST_PLAIN : PLAIN_SIZE) - 1));
    return to;
}

char *model_asctime(const struct tm *date) {
    static char text_of_asctime[LONGEST_PLAIN];
    return plain(date, text_of_asctime, sizeof text_of_asctime);
}

char *model_asctime_r(const struct tm *date, char *to) { return plain(date, to, PLAIN_SIZE); }

char *model_ctime(const time_t *time) {
    const struct tm *date = localtime(time);
    return date ? model_asctime(date) : NULL;
}

char *model_ctime_r(const time_t *time, char *to) {
    struct tm date;
    return localtime_r(time, &date) ? model_asctime_r(&date, to) : NULL;
}
