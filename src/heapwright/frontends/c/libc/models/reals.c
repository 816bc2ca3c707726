/* Reads floating-point numbers from strings. The end is always exact. So is the value where the digits and
   the power of ten are both exact in the type, since one operation then rounds correctly. */
#include <errno.h>

#include "model.h"

#include "digits.h"

typedef const unsigned char *Text;

/* `digits` times ten to the `power`, unless the number is of another kind. */
struct number {
    enum { DECIMAL, INFINITE, NOT_A_NUMBER, OTHER } kind;
    int is_negative, power;
    unsigned long long digits;
};

static Text after_word(Text text, const char *word) {
    for (; *word; text++, word++)
        if (!is_letter(*text, *word)) return NULL;
    return text;
}

static Text after_name(Text text, struct number *number) {
    Text end = after_word(text, "inf");
    if (end) return number->kind = INFINITE, after_word(end, "inity") ?: end;
    if (!(end = after_word(text, "nan"))) return NULL;
    number->kind = NOT_A_NUMBER;
    if (*end != '(') return end;
    for (text = end + 1; *text == '_' || digit(*text, 36) < 36;) text++;
    return *text == ')' ? number->kind = OTHER, text + 1 : end;
}

static Text after_digits(Text text, unsigned base, struct number *number) {
    int has_digit = 0, has_point = 0;
    for (unsigned more;; text++) {
        if ((more = digit(*text, base)) < base) {
            has_digit = 1;
            if (number->digits >= 1ull << 59 || number->power < -99) number->kind = OTHER;
            else number->digits = number->digits * 10 + more, number->power -= has_point;
        } else if (*text == '.' && !has_point) {
            has_point = 1;
        } else {
            return has_digit ? text : NULL;
        }
    }
}

static Text after_exponent(Text text, unsigned char letter, struct number *number) {
    if (!is_letter(*text, letter)) return text;
    Text next = text + 1;
    int is_negative = 0, power = 0;
    if (*next == '-') is_negative = 1, next++;
    else if (*next == '+') next++;
    if (digit(*next, 10) >= 10) return text;
    for (; digit(*next, 10) < 10; next++)
        if (power < 1000) power = power * 10 + digit(*next, 10);
    number->power += is_negative ? -power : power;
    return next;
}

static void parse(const char *text, const char **end, struct number *number) {
    Text first = after_sign((Text)text, &number->is_negative), last;
    if (first[0] == '0' && is_letter(first[1], 'x') && (last = after_digits(first + 2, 16, number))) {
        number->kind = OTHER;
        last = after_exponent(last, 'p', number);
    } else if ((last = after_digits(first, 10, number))) {
        last = after_exponent(last, 'e', number);
    } else if (!(last = after_name(first, number))) {
        number->is_negative = 0;
        __may_set_errno(EINVAL);
    }
    if (end) *end = last ? (const char *)last : text;
}

#define READER(Real, name, exact_bits, exact_power) \
    Real __heapwright_input_##name(void); \
    Real model_##name(const char *text, const char **end) { \
        STRING(text); \
        if (__heapwright_vague(text)) return stop_anywhere(text, end), __heapwright_input_##name(); \
        struct number number = {DECIMAL}; \
        parse(text, end, &number); \
        Real value = number.kind == INFINITE ? __builtin_inf() : __builtin_nan(""), scale = 1; \
        int power = number.power < 0 ? -number.power : number.power; \
        if (number.kind == OTHER || number.digits >= 1ull << exact_bits || power > exact_power) \
            return __may_set_errno(ERANGE), __heapwright_input_##name(); \
        if (number.kind == DECIMAL) { \
            while (power--) scale *= 10; \
            value = number.power < 0 ? number.digits / scale : number.digits * scale; \
        } \
        return number.is_negative ? -value : value; \
    }
READER(float, strtof, 24, 10)
READER(double, strtod, 53, 22)
READER(long double, strtold, 53, 22)

double model_atof(const char *text) { return model_strtod(text, NULL); }
