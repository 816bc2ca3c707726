/* Between bytes and wide characters, in the C locale: ASCII is itself, and each library treats the rest its way. */
#include <errno.h>
#include <wchar.h>

#include "model.h"

#define FAILED ((size_t)-1)
#define INCOMPLETE ((size_t)-2)

wint_t model_btowc(int byte) {
    if (byte == -1 || ((byte < -128 || byte > 255) && !UNUSUAL("btowc", 0, 1))) return WEOF;
    if ((unsigned char)byte < 128) return (unsigned char)byte;
    long long other = UNUSUAL("btowc", 0, 0x10ffff - 127);
    return other ? 127 + other : WEOF;
}

int model_wctob(wint_t wide) {
    if (wide < 128) return wide;
    long long other = wide == WEOF ? 0 : UNUSUAL("wctob", 0, 128);
    return other ? 127 + other : -1;
}

size_t model_mbrtowc(wchar_t *to, const char *from, size_t most, mbstate_t *state) {
    if (state) __heapwright_writable(state, sizeof *state);
    if (!from) return 0;
    if (!most) return INCOMPLETE;
    wint_t wide = model_btowc((unsigned char)*from);
    if (wide == WEOF) return __set_errno(EILSEQ), FAILED;
    if (to) *to = wide;
    return wide != 0;
}

size_t model_mbrlen(const char *from, size_t most, mbstate_t *state) { return model_mbrtowc(NULL, from, most, state); }

/* No character of the C locale leaves a state behind. */
int model_mbsinit(const mbstate_t *state) {
    return state && state->__state[0] ? __heapwright_any() : 1 + UNUSUAL("mbsinit", 0, MOST_INT - 1);
}

int model_wcwidth(wchar_t wide) {
    if (wide > 127) return UNUSUAL("wcwidth", 0, 3) - 1;
    return wide >= ' ' && wide < 127 ? 1 : wide ? -1 : 0;
}

size_t model_wcrtomb(char *to, wchar_t wide, mbstate_t *state) {
    if (state) __heapwright_writable(state, sizeof *state);
    if (!to) return 1;
    int byte = model_wctob(wide);
    if (byte < 0) return __set_errno(EILSEQ), FAILED;
    *to = byte;
    return 1;
}

int model_mbtowc(wchar_t *to, const char *from, size_t most) {
    if (from && !most && (*from || UNUSUAL("mbtowc", 0, 1))) return -1; /* glibc reads a byte all the same. */
    return model_mbrtowc(to, from, 1, NULL);
}

int model_mblen(const char *from, size_t most) { return model_mbtowc(NULL, from, most); }
int model_wctomb(char *to, wchar_t wide) { return to ? (int)model_wcrtomb(to, wide, NULL) : 0; }
size_t model___ctype_get_mb_cur_max(void) { return 1; }

static size_t any_wide_string(wchar_t *to, size_t length, size_t most) {
    size_t stored = length < most ? length : most;
    if (to) __heapwright_havoc(to, stored * sizeof *to);
    if (__heapwright_any()) return __set_errno(EILSEQ), FAILED;
    if (to && length < most) to[length] = 0;
    return to ? stored : length;
}

size_t model_mbstowcs(wchar_t *to, const char *from, size_t most) {
    if (__heapwright_vague(from)) return any_wide_string(to, strlen(from), most);
    size_t count = 0;
    for (; !to || count < most; count++) {
        size_t taken = model_mbrtowc(to ? to + count : NULL, from + count, 1, NULL);
        if (taken != 1) return taken ? FAILED : count;
    }
    return count;
}

size_t model_wcstombs(char *to, const wchar_t *from, size_t most) {
    size_t count = 0;
    for (char unused; !to || count < most; count++) {
        if (model_wcrtomb(to ? to + count : &unused, from[count], NULL) == FAILED) return FAILED;
        if (!from[count]) break;
    }
    return count;
}
