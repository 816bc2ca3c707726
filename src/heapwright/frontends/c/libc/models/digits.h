/* What the readers of numbers share. */
#pragma once

/* The value of a digit or a letter, or at least `base` if it is no digit of that base. */
static unsigned digit(unsigned char c, unsigned base) {
    if (c <= '9') return c >= '0' ? c - '0' : base;
    if (base <= 10) return base;
    return c >= 'a' ? c - 'a' + 10 : c >= 'A' && c <= 'Z' ? c - 'A' + 10 : base;
}

static int is_letter(unsigned char c, unsigned char lower) { return c == lower || c == lower - 'a' + 'A'; }

/* Passes white space and a sign. An unknown character that is a digit needs one test. */
static const unsigned char *after_sign(const unsigned char *text, int *is_negative) {
    while (*text < '0' && (*text == ' ' || (*text >= '\t' && *text <= '\r'))) text++;
    if (*text == '-') return *is_negative = 1, text + 1;
    return *text == '+' ? text + 1 : text;
}

/* The second face of each: it stops anywhere in the string. */
static void stop_anywhere(const char *text, const char **end) {
    if (end) *end = SOMEWHERE_IN(text);
    __set_errno(__heapwright_any());
}
