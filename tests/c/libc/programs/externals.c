/* Checked with `--assume-externals`. */
#include <setjmp.h>
#include <stdio.h>

#include "common.h"

struct handle;
struct record { int count; char *name; };
struct hooks { void (*run)(void); };
int number(void), look(const struct record *), use(struct handle *);
void fill(int *), change(struct record *), note(const char *, ...), keep(void *), take(struct record);
void call(void (*)(void)), install(const struct hooks *);
struct handle *open_handle(void);
struct record *find(void), make(void);
_Noreturn void die(void);
static void hook(void) {}

int any_number_bad(void) { return 1 / number(); } // arithmetic
int checked_number_ok(void) { int a[4] = {0}, n = number(); return n >= 0 && n < 4 ? a[n] : 0; }
int through_a_pointer_bad(void) { int (*get)(void) = number; return 1 / get(); } // arithmetic
int written_number_bad(void) { int n = 1; fill(&n); return 1 / n; } // arithmetic
int written_through_a_pointer_bad(void) { int n = 1; void (*set)(int *) = fill; set(&n); return 1 / n; } // arithmetic
int written_variable_argument_bad(void) { int n = 1; note("%n", &n); return 1 / n; } // arithmetic
int unwritten_pointer_bad(void) { struct record r = {0}; change(&r); return *r.name; } // invalid-deref
int written_pointer_unknown(void) { struct record r = {0, "a"}; change(&r); return *r.name; }
int written_behind_a_copy_bad(void) { char c = 1; take((struct record){0, &c}); return 1 / c; } // arithmetic
int constant_is_kept_ok(void) {
    struct record r = {1, "a"};
    char text[] = "ab";
    look(&r), note("%s", (const char *)text), keep("literal"), keep(NULL);
    assert(r.count == 1 && text[1] == 'b');
}
int only_the_member_ok(void) { struct record r = {1, "a"}; fill(&r.count); return *r.name; }
int nothing_is_freed_bad(void) { keep(malloc(4)); } // leak
int freed_afterwards_ok(void) { void *p = malloc(4); keep(p); free(p); }
int null_result_bad(void) { return find()->count; } // invalid-deref
int other_result_unknown(void) { struct record *r = find(); return r ? r->count : 0; }
int struct_result_ok(void) { return make().count > 0; }
int fault_after_a_handle_bad(void) { struct handle *h = open_handle(); return h ? 1 / use(h) : 0; } // arithmetic
int no_return_ok(void) { int n = number(); if (n < 1) die(); return 1 / n; }
int dangling_pointer_unknown(void) { struct record *r = malloc(sizeof *r); free(r); look(r); }
int stream_stays_open_ok(void) { keep(stdin); getchar(); }
int callback_unknown(void) { call(hook); }
int callback_in_a_struct_unknown(void) { install(&(struct hooks){hook}); }
int callback_behind_void_unknown(void) { struct hooks h = {hook}; keep(&h); }
int no_callback_ok(void) { call(NULL); }
int jump_unknown(void) { jmp_buf place; setjmp(place); }
