/* Finds characters in strings, and cuts strings into tokens. */
#include "model.h"

#define IS_COUNTING (__heapwright_abstract() > 1)

/* For second faces: NULL, or any byte before the terminator. */
static const char *any_character(const char *text) {
    const char *end = text + strlen(text), *found = __heapwright_somewhere(text, end);
    return found < end ? found : NULL;
}

/* For second faces: the first place that has this character, or else the terminator. */
static const char *first_place(const char *text, char wanted) {
    const char *end = text + strlen(text), *found = __heapwright_somewhere(text, end);
    __heapwright_lacks(text, found, wanted);
    __VERIFIER_assume(*found == (found < end ? wanted : 0));
    return found;
}

const char *model_strchr(const char *text, int wanted) {
    STRING(text);
    if (!(char)wanted) return text + strlen(text);
    if (IS_COUNTING && __heapwright_vague(text)) return text = first_place(text, wanted), *text ? text : NULL;
    if (__heapwright_vague(text) || is_vague_byte(wanted)) return any_character(text);
    for (; *text; text++)
        if (*text == (char)wanted) return text;
    return NULL;
}

const char *model_strchrnul(const char *text, int wanted) {
    const char *found = model_strchr(text, wanted);
    return found ? found : text + strlen(text);
}

const char *model_strrchr(const char *text, int wanted) {
    if (!(char)wanted) return model_strchr(text, wanted);
    if (__heapwright_vague(text) || is_vague_byte(wanted)) return any_character(text);
    for (size_t at = strlen(text); at > 0; at--)
        if (text[at - 1] == (char)wanted) return text + at - 1;
    return NULL;
}

static int is_in(char character, const char *set) {
    for (; *set; set++)
        if (*set == character) return 1;
    return 0;
}

/* The first character that is in the set, or that is not. NULL if there is none. */
static const char *first(const char *text, const char *set, int is_member) {
    STRING(text);
    STRING(set);
    if (__heapwright_vague(text) || __heapwright_vague(set)) return any_character(text);
    for (; *text; text++)
        if (is_in(*text, set) == is_member) return text;
    return NULL;
}

/* For second faces: the end of the run of this character with which the string begins. */
static const char *run_end(const char *text, char repeated) {
    const char *last = text + strlen(text);
    if (*text != repeated) return text;
    const char *end = __heapwright_somewhere(text + 1, last);
    __VERIFIER_assume(*end != repeated);
    return end;
}

static size_t span(const char *text, const char *set, int of_members) {
    if (IS_COUNTING && __heapwright_vague(text) && !__heapwright_vague(set) && strlen(set) == 1)
        return (of_members ? run_end(text, *set) : first_place(text, *set)) - text;
    if (__heapwright_vague(text)) return STRING(set), SOMEWHERE_IN(text) - text;
    const char *end = first(text, set, !of_members);
    return end ? (size_t)(end - text) : strlen(text);
}

size_t model_strspn(const char *text, const char *set) { return span(text, set, 1); }
size_t model_strcspn(const char *text, const char *set) { return span(text, set, 0); }
const char *model_strpbrk(const char *text, const char *set) { return first(text, set, 1); }

char *model_strsep(char **rest, const char *delimiters) {
    char *token = *rest;
    if (!token) return NULL;
    char *end = (char *)first(token, delimiters, 1);
    if (end) *end++ = 0;
    *rest = end;
    return token;
}

static char *any_token(char *text, char **rest) {
    char *last = text + strlen(text), *token = __heapwright_somewhere(text, last);
    if (token == last) return *rest = last, NULL;
    char *end = __heapwright_somewhere(token + 1, last);
    if (end == last) return *rest = last, token;
    return *end = 0, *rest = end + 1, token;
}

char *model_strtok_r(char *text, const char *delimiters, char **rest) {
    if (!text) text = *rest;
    if (__heapwright_vague(text)) return STRING(delimiters), any_token(text, rest);
    char *token = (char *)first(text, delimiters, 0);
    if (!token) return *rest = text + strlen(text), NULL;
    char *end = (char *)first(token + 1, delimiters, 1);
    if (end) *end++ = 0;
    *rest = end ? end : token + strlen(token);
    return token;
}

char *model_strtok(char *text, const char *delimiters) {
    static char *rest_of_strtok;
    return model_strtok_r(text, delimiters, &rest_of_strtok);
}
