/* The command line and the environment.

   A variable is chosen when its name is first asked for, and is then kept in a list. Only a program that
   looks at `environ` has the whole array, in which `getenv` then searches. */
#include "streams.h"

struct variable {
    char *name, *value;
    char *entry; /* the program's own string, from `putenv` */
    struct variable *next;
};

char **environ;

static char ***whole; /* `&environ`, in a program that has it */
static struct variable *variables;
static _Bool is_cleared;

_Bool __heapwright_input_getenv(void);

static long long most_strings(void) { return __heapwright_longest() < MOST_INT ? __heapwright_longest() : MOST_INT - 1; }

int model___heapwright_argc(void) { return __heapwright_between("argc", 1, most_strings()); }
char **model___heapwright_argv(int count) { return __heapwright_texts("argv", count); }

void model___start_environ(void) {
    whole = &environ;
    environ = __heapwright_texts("environ", __heapwright_between("environ", 0, most_strings()));
}

char **model___heapwright_envp(void) { return environ; }

static char *copy(const char *text, size_t length) {
    char *kept = __heapwright_buffer(length + 1);
    kept[length] = 0;
    return memcpy(kept, text, length);
}

static int is_entry_of(const char *entry, const char *name) {
    size_t length = strlen(name);
    return !strncmp(entry, name, length) && entry[length] == '=';
}

static struct variable *find(const char *name) {
    for (struct variable *put = variables; put; put = put->next)
        if (put->entry && !is_entry_of(put->entry, put->name))
            __heapwright_unmodelled("a change to the name in a string that `putenv` was given is not modelled");
    struct variable *each = variables;
    while (each && strcmp(each->name, name)) each = each->next;
    return each;
}

static struct variable *add(const char *name) {
    struct variable *added = __heapwright_object(sizeof *added);
    added->name = copy(name, strlen(name)), added->next = variables;
    return variables = added;
}

static char *any_value(void) { return __heapwright_input_getenv() ? __heapwright_text("getenv") : NULL; }

/* Any value that the prover makes up lasts, but such a string may not. */
static void refuse_entries(void) {
    for (struct variable *each = variables; each; each = each->next)
        if (each->entry) __heapwright_unmodelled("a name of unknown content is beyond the proof after `putenv`");
}

static char *search(const char *name) {
    for (char **entry = *whole; entry && *entry; entry++)
        if (is_entry_of(*entry, name)) return *entry + strlen(name) + 1;
    return NULL;
}

char *model_getenv(const char *name) {
    STRING(name);
    if (__heapwright_vague(name) || (whole && __heapwright_abstract())) return refuse_entries(), any_value();
    if (!*name) return NULL;
    if (whole) return search(name);
    struct variable *found = find(name);
    if (!found) found = add(name), found->value = is_cleared ? NULL : any_value();
    return found->value;
}

static void begin_change(void) {
    if (whole) __heapwright_unmodelled("changing the environment in a program that reads `environ` is not modelled");
}

static int is_name(const char *name) {
    if (!name || !*name || strchr(name, '=')) REFUSE(EINVAL, 0);
    return begin_change(), 1;
}

/* The prover cannot tell which variable a name of unknown content means, so it forgets them all. */
static void forget(void) {
    refuse_entries();
    variables = NULL, is_cleared = 0;
}

static int assign(const char *name, char *value, char *entry) {
    if (__heapwright_vague(name)) return forget(), 0;
    struct variable *variable = find(name) ?: add(name);
    variable->value = value, variable->entry = entry;
    return 0;
}

int model_setenv(const char *name, const char *value, int overwrites) {
    STRING(value);
    if (!is_name(name) || FAILS(ENOMEM)) return -1;
    if (!overwrites && model_getenv(name)) return 0;
    return assign(name, __heapwright_vague(value) ? __heapwright_text("getenv") : copy(value, strlen(value)), NULL);
}

int model_unsetenv(const char *name) { return is_name(name) ? assign(name, NULL, NULL) : -1; }

/* The string itself becomes part of the environment. */
int model_putenv(char *entry) {
    char *sign = strchr(entry, '=');
    if (!sign) return model_unsetenv(entry);
    begin_change();
    if (__heapwright_vague(entry)) __heapwright_unmodelled("`putenv` of a string of unknown content is beyond the proof");
    return FAILS(ENOMEM) ? -1 : assign(copy(entry, sign - entry), sign + 1, entry);
}

int model_clearenv(void) { return begin_change(), variables = NULL, is_cleared = 1, 0; }
