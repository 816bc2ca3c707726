/* Only the C locale is modelled. */
#include <locale.h>

#include "model.h"

static int is_named(const char *name, const char *wanted) {
    while (*wanted && *name == *wanted) name++, wanted++;
    return *name == *wanted;
}

const char *model_setlocale(int category, const char *name) {
    __heapwright_assumes("the environment names no locale but C");
    if (name) STRING(name);
    if (category < 0 || category > 12) return NULL;
    if (!name || is_named(name, "C") || is_named(name, "POSIX")) return "C";
    if (UNUSUAL("setlocale", 0, 1)) return NULL;
    if (*name) __heapwright_unmodelled("a locale other than C is not modelled");
    return "C";
}

#define NOT_GIVEN ((char)-1 < 0 ? 127 : 255)

struct lconv *model_localeconv(void) {
    static struct lconv conventions = {".", "", "", "", "", "", "", "", "", ""};
    conventions.int_frac_digits = NOT_GIVEN;
    conventions.frac_digits = conventions.p_cs_precedes = conventions.p_sep_by_space = NOT_GIVEN;
    conventions.n_cs_precedes = conventions.n_sep_by_space = NOT_GIVEN;
    conventions.p_sign_posn = conventions.n_sign_posn = NOT_GIVEN;
    conventions.int_p_cs_precedes = conventions.int_p_sep_by_space = conventions.int_p_sign_posn = NOT_GIVEN;
    conventions.int_n_cs_precedes = conventions.int_n_sep_by_space = conventions.int_n_sign_posn = NOT_GIVEN;
    return &conventions;
}

/* The C locale translates nothing. */
const char *model_gettext(const char *message) { return message ? STRING(message), message : NULL; }

const char *model_dgettext(const char *domain, const char *message) {
    return model_gettext(domain), model_gettext(message);
}

const char *model_dcgettext(const char *domain, const char *message, int category) {
    return model_dgettext(domain, message);
}

const char *model_ngettext(const char *one, const char *several, unsigned long count) {
    return STRING(one), STRING(several), count == 1 ? one : several;
}

/* The library's own copy of a setting, if there is memory for it. */
static char *setting(const char *name) {
    model_gettext(name);
    return UNUSUAL("textdomain", 0, 1) ? NULL : __heapwright_text("textdomain");
}

char *model_textdomain(const char *domain) { return setting(domain); }
char *model_bindtextdomain(const char *domain, const char *folder) { return STRING(domain), *domain ? setting(folder) : NULL; }
