/* Options, as GNU's library reads them: operands are passed over, and moved behind the options that follow. */
#include <getopt.h>

#include "model.h"

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

#define NOT_AN_OPTION 1

struct call {
    int count;
    char **arguments;
    const char *letters;
    const struct option *words;
    int *index;
    int has_single_dash; /* whether `-word` is a long option */
};

static _Bool has_begun;
static enum { UNSETTLED, PERMUTES, STOPS, RETURNS } at_operand;
static int operands_start, operands_end; /* the operands that were passed over */
static char *cluster;                    /* the letters of `-abc` that are still to come */

static int is_operand(const char *argument) { return argument[0] != '-' || !argument[1]; }

/* Moves the options that were read since the last operand in front of the operands. */
static void gather(char **arguments) {
    if (operands_start == operands_end) operands_start = operands_end = optind;
    for (; operands_end < optind; operands_start++, operands_end++) {
        char *option = arguments[operands_end];
        for (int at = operands_end; at > operands_start; at--) arguments[at] = arguments[at - 1];
        arguments[operands_start] = option;
    }
}

/* Gives 0 with `optind` at an option, or else the result of the call. */
static int advance(int count, char **arguments) {
    if (operands_end > optind) operands_end = optind;
    if (operands_start > optind) operands_start = optind;
    if (at_operand == UNSETTLED && optind < count && is_operand(arguments[optind]))
        at_operand = UNUSUAL("getopt", 0, 1) ? STOPS : PERMUTES; /* The environment may ask for POSIX's way. */
    if (at_operand == PERMUTES) {
        gather(arguments);
        while (optind < count && is_operand(arguments[optind])) operands_end = ++optind;
    }
    if (optind != count) {
        char *argument = arguments[optind];
        STRING(argument);
        if (is_operand(argument)) return at_operand == RETURNS ? optarg = argument, optind++, NOT_AN_OPTION : -1;
        if (argument[1] != '-' || argument[2]) return 0;
        optind++;
        gather(arguments);
        operands_end = optind = count;
    }
    if (operands_start != operands_end) optind = operands_start;
    return -1;
}

static int fail(int option) { return optopt = option, '?'; }

/* Takes the next argument as the value of `option`. */
static int take_value(const struct call *call, int option, int result) {
    if (optind == call->count) return optopt = option, call->letters[0] == ':' ? ':' : '?';
    optarg = call->arguments[optind++];
    return result;
}

/* `value` is what follows `=`, or NULL. */
static int take_word(const struct call *call, const struct option *word, char *value) {
    if (value && word->has_arg == no_argument) return fail(word->val);
    optarg = value;
    if (!value && word->has_arg == required_argument) {
        int error = take_value(call, word->val, 0);
        if (error) return error;
    }
    if (call->index) *call->index = word - call->words;
    return word->flag ? *word->flag = word->val, 0 : word->val;
}

/* The word itself, or else the only one that it abbreviates. `*matches` is 2 if there are several. */
static const struct option *find_word(const struct call *call, char *name, char **value, int *matches) {
    const struct option *found = NULL;
    for (const struct option *word = call->words; word->name; word++) {
        size_t at = 0;
        while (word->name[at] && name[at] == word->name[at]) at++;
        if (name[at] && name[at] != '=') continue;
        *value = name[at] ? name + at + 1 : NULL;
        if (!word->name[at]) return *matches = 1, word;
        if (!found) found = word, *matches = 1;
        else if (call->has_single_dash || word->has_arg != found->has_arg || word->flag != found->flag || word->val != found->val)
            *matches = 2;
    }
    return found;
}

static int takes_value(const struct call *call, const char *rule) {
    if (rule[0] == 'W' && rule[1] == ';' && call->words) __heapwright_unmodelled("`W;` is not modelled");
    return rule[1] == ':';
}

/* `value` is the rest of the argument, or NULL. `rule` is the letter's place among the `letters`. */
static int take_letter(const struct call *call, const char *rule, char *value) {
    if (value) optind++;
    optarg = value;
    return value || rule[2] == ':' ? *rule : take_value(call, *rule, *rule);
}

static const char *rule_of(const char *letters, char letter) {
    for (; *letters; letters++)
        if (*letters != ':' && *letters != ';' && *letters == letter) return letters;
    return NULL;
}

static int next_letter(const struct call *call) {
    char letter = *cluster++;
    const char *rule = rule_of(call->letters, letter);
    if (!*cluster) optind++, cluster = NULL;
    if (!rule) return fail(letter);
    if (!takes_value(call, rule)) return *rule;
    char *value = cluster;
    cluster = NULL;
    return take_letter(call, rule, value);
}

static int next_option(const struct call *call) {
    if (cluster && *cluster) return next_letter(call);
    int result = advance(call->count, call->arguments);
    if (result) return result;
    char *name = call->arguments[optind] + 1, *value = NULL;
    int is_word = call->words && *name == '-', matches = 0;
    int may_be_letter = !is_word && (!call->has_single_dash || strchr(call->letters, *name));
    if (call->words && (!may_be_letter || (call->has_single_dash && name[1]))) {
        const struct option *word = find_word(call, name + is_word, &value, &matches);
        if (matches || !may_be_letter) return optind++, matches == 1 ? take_word(call, word, value) : fail(0);
    }
    cluster = name;
    return next_letter(call);
}

/* The second face: any option of the tables, from any argument that is left. */
static int any_option(const struct call *call) {
    static _Bool is_in_cluster;
    if (optind > call->count - is_in_cluster || optind < 1) MISUSE("may read past the arguments");
    __heapwright_readable(call->arguments, call->count * sizeof(char *));
    __heapwright_shuffle(call->arguments, call->count);
    is_in_cluster = 0;
    if (optind == call->count || __heapwright_any()) return optind = __heapwright_between("", 1, call->count), -1;
    optind = __heapwright_between("", optind, call->count - 1);
    char *argument = call->arguments[optind];
    if (at_operand == RETURNS && __heapwright_any()) return optarg = argument, optind++, NOT_AN_OPTION;
    char *value = __heapwright_any() ? SOMEWHERE_IN(argument) : NULL;
    size_t words = 0;
    while (call->words && call->words[words].name) words++;
    if (words && __heapwright_any())
        return optind++, take_word(call, call->words + __heapwright_pin(UP_TO(words - 1)), value);
    const char *rule = call->letters + __heapwright_pin(UP_TO(strlen(call->letters)));
    if (!value) optind++;
    int is_known = *rule && *rule != ':';
    if (is_known && takes_value(call, rule)) return take_letter(call, rule, value);
    if (value) is_in_cluster = 1;
    return is_known ? *rule : '?';
}

static int read_option(struct call *call) {
    if (call->count < 1) return -1;
    STRING(call->letters);
    char mode = *call->letters;
    if (mode == '+' || mode == '-') call->letters++;
    if (!has_begun || !optind) {
        if (!optind) optind = 1;
        has_begun = 1, cluster = NULL, operands_start = operands_end = optind;
        at_operand = mode == '+' ? STOPS : mode == '-' ? RETURNS : UNSETTLED;
    }
    optarg = NULL;
    optopt = __heapwright_any();
    return __heapwright_abstract() ? any_option(call) : next_option(call);
}

int model_getopt(int count, char **arguments, const char *letters) {
    return read_option(&(struct call){count, arguments, letters});
}

int model_getopt_long(int count, char **arguments, const char *letters, const struct option *words, int *index) {
    return read_option(&(struct call){count, arguments, letters, words, index});
}

int model_getopt_long_only(int count, char **arguments, const char *letters, const struct option *words, int *index) {
    return read_option(&(struct call){count, arguments, letters, words, index, 1});
}
