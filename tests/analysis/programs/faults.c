/* Each `bad_` function has a fault, and each `ok_` function has none. Each is run as a `main`.
   `churn` makes an engine abstract the heap, so a fault after it must survive folding and widening. */
#include <alloca.h>
#include <assert.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern int __VERIFIER_nondet_int(void);
extern unsigned __VERIFIER_nondet_uint(void);
extern void elsewhere(void *);
#define ANY __VERIFIER_nondet_int()
#define EACH(p, x) for (struct node *p = x; p; p = p->next)

struct node { struct node *next; int key; };
struct link { struct link *next; };
struct item { long tag; struct link link; };
struct mixed { struct mixed *next; union { int whole; unsigned positive; char low; void *pointer; } as; };
struct twin { struct twin *next, *prev; };
struct holder { struct holder *next; int *data; };
struct action { struct action *next; void (*run)(void *); };
static struct node anchor, *spare;

static void *fresh(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
static void churn(void) { while (ANY) {} }
static struct node *push(struct node *x, int key) { struct node *n = fresh(sizeof *n); n->next = x; n->key = key; return n; }
static struct node *list(int key) { struct node *x = NULL; while (ANY) x = push(x, key); return x; }
static struct node *three(int key) { return push(push(push(list(key), key), key), key); }
static void drop(void *start) { for (struct link *x = start, *n; x; x = n) { n = x->next; free(x); } }
static struct node *sorted(void) {
    struct node *x = push(NULL, ANY);
    while (ANY) { int key = ANY; if (key <= x->key) x = push(x, key); }
    return x;
}
static void check_sorted(struct node *x) { EACH(p, x) if (p->next) assert(p->key <= p->next->key); }
static struct mixed *mixeds(int whole) {
    struct mixed *x = NULL;
    while (ANY) { struct mixed *n = fresh(sizeof *n); n->next = x; n->as.whole = whole; x = n; }
    return x;
}
static struct link *items(void) {
    struct link *x = NULL;
    while (ANY) { struct item *n = fresh(sizeof *n); n->link.next = x; x = &n->link; }
    return x;
}
static struct twin *twins(void) {
    struct twin *x = NULL;
    while (ANY) { struct twin *n = fresh(sizeof *n); n->next = x; n->prev = NULL; if (x) x->prev = n; x = n; }
    return x;
}

void ok_list(void) { struct node *x = three(1); churn(); EACH(p, x) assert(p->key == 1); drop(x); }
void ok_sorted(void) { struct node *x = sorted(); check_sorted(x); drop(x); }

/* Interior pointers and bounds */
void bad_free_interior(void) { drop(items()); }
void bad_wrong_container(void) { for (struct link *x = items(), *n; x; x = n) { n = x->next; free((char *)x - 4); } }
void bad_past_the_end(void) { struct node *x = list(0); EACH(p, x) p[1].key = 0; drop(x); }
void bad_before_the_start(void) { struct node *x = list(0); EACH(p, x) ((int *)p)[-1] = 0; drop(x); }
void bad_straddles_the_end(void) { struct node *x = list(0); EACH(p, x) *(long *)((char *)p + 12) = 0; drop(x); }
void bad_one_small_cell(void) {
    struct node *x = NULL;
    while (ANY) { struct node *n = ANY ? fresh(sizeof *n) : fresh(sizeof n); n->next = x; x = n; }
    EACH(p, x) p->key = 0;
    drop(x);
}
void bad_variable_size(void) {
    unsigned size = __VERIFIER_nondet_uint();
    if (size < 8 || size > 16) return;
    struct node *x = fresh(size); churn(); x->key = 0; free(x);
}
void bad_empty_block(void) { char *p = fresh(0); churn(); *p = 0; free(p); }
void bad_link_moved(void) { struct node *x = three(0); x->next->next = (void *)&x->next->next->key; churn(); drop(x); }
void bad_tagged_link(void) { struct node *x = three(0); x->next->next = (void *)((uintptr_t)x->next->next | 1); churn(); drop(x); }
void bad_interior_equal(void) { struct node *x = three(0); void *a = &x->key, *b = (char *)x + 8; churn(); assert(a != b); drop(x); }
void bad_interior_order(void) { struct node *x = three(0); assert((char *)x >= (char *)&x->key); drop(x); }
void bad_blocks_ordered(void) { struct node *x = three(0); assert(x < x->next); drop(x); }
void bad_distance(void) { char *p = fresh(8), *q = p + 3; churn(); assert(p - q == 3); free(p); }
void bad_field_of_null(void) { struct node *x = list(0); int *key = &x->key; if (key) *key = 1; drop(x); }

/* Unions and casts */
void bad_union_byte(void) { struct mixed *x = mixeds(256); for (struct mixed *p = x; p; p = p->next) assert(p->as.low); drop(x); }
void bad_union_sign(void) { struct mixed *x = mixeds(-1); for (struct mixed *p = x; p; p = p->next) assert(p->as.positive < 5); drop(x); }
void bad_union_pointer(void) { struct mixed *x = mixeds(0); for (struct mixed *p = x; p; p = p->next) free(p->as.pointer); drop(x); }
void bad_union_overwritten(void) {
    struct mixed *x = mixeds(0);
    for (struct mixed *p = x; p; p = p->next) p->as.low = ANY;
    for (struct mixed *p = x; p; p = p->next) assert(!p->as.whole);
    drop(x);
}
void bad_union_loses_pointer(void) { struct mixed *m = fresh(sizeof *m); m->as.pointer = fresh(1); m->as.whole = 0; churn(); spare = (void *)m; }
void bad_byte_of_link(void) { struct node *x = three(0); ((char *)x->next)[1] = 0; churn(); drop(x); }
void bad_byte_in_zeroed(void) {
    struct node *x = NULL;
    while (ANY) { struct node *n = calloc(1, sizeof *n); if (!n) abort(); n->next = x; ((char *)&n->key)[1] = ANY; x = n; }
    EACH(p, x) assert(!p->key);
    drop(x);
}
void bad_key_in_zeroed(void) {
    struct node *x = NULL;
    while (ANY) { struct node *n = calloc(1, sizeof *n); if (!n) abort(); n->next = x; n->key = ANY; x = n; }
    EACH(p, x) assert(!p->key);
    drop(x);
}
void bad_narrowed_pointer(void) { struct node *x = three(0); unsigned low = (uintptr_t)x; churn(); drop((void *)(uintptr_t)low); }
void bad_narrowed_is_zero(void) { struct node *x = three(0); assert((unsigned char)(uintptr_t)x); drop(x); }
void bad_order_after_unsigned_write(void) {
    struct node *x = sorted();
    EACH(p, x) *(unsigned *)&p->key = __VERIFIER_nondet_uint();
    check_sorted(x); drop(x);
}
void bad_order_after_one_unsigned_write(void) {
    struct node *x = sorted();
    if (x->next && x->next->next) *(unsigned *)&x->next->key = __VERIFIER_nondet_uint();
    check_sorted(x); drop(x);
}
void bad_order_after_byte_write(void) { struct node *x = sorted(); EACH(p, x) ((char *)&p->key)[3] = ANY; check_sorted(x); drop(x); }
void bad_order_after_fill(void) { struct node *x = sorted(); if (x->next) memset(&x->next->key, 0, 4); check_sorted(x); drop(x); }
void bad_order_after_increment(void) { struct node *x = sorted(); EACH(p, x) p->key++; check_sorted(x); drop(x); }
void bad_order_as_unsigned(void) {
    struct node *x = sorted();
    EACH(p, x) if (p->next) assert((unsigned)p->key <= (unsigned)p->next->key);
    check_sorted(x); drop(x);
}
void bad_order_is_strict(void) { struct node *x = sorted(); EACH(p, x) if (p->next) assert(p->key < p->next->key); drop(x); }
void bad_bit_field(void) { struct { unsigned low : 2, high : 2; } s = {3, 0}; churn(); s.low++; assert(s.low); }
void bad_float(void) { struct node *x = three(1); float half = x->key / 2.0f; assert(half == 0); drop(x); }
void bad_negative_zero(void) { double zero = 0, other = -zero; churn(); assert(zero != other); }

/* Ranges of bytes */
void bad_fill_loses_rest(void) { struct node *x = three(0); memset(x->next, 0, sizeof *x); churn(); drop(x); }
void bad_fill_half_a_link(void) { struct node *x = three(0); memset(x->next, 0, 4); churn(); drop(x); }
void bad_fill_too_long(void) { struct node *x = push(NULL, 0); memset(x, 0, 17); free(x); }
void bad_fill_with_ones(void) { struct node *x = push(NULL, 0); memset(x, 1, sizeof *x); churn(); drop(x); }
void bad_fill_leaves_key(void) { struct node *x = push(NULL, 1); memset(x, 0, 8); churn(); assert(!x->key); free(x); }
void bad_fill_freed(void) { struct node *x = push(NULL, 0); free(x); memset(x, 0, sizeof *x); }
void bad_fill_literal(void) { memset("abc", 0, 4); }
void bad_fill_variable(void) { unsigned n = __VERIFIER_nondet_uint(); char *p = fresh(8); if (n >= 8 && n <= 9) memset(p, 0, n); free(p); }
void bad_fill_smaller_of_sizes(void) {
    unsigned n = __VERIFIER_nondet_uint();
    if (n < 8 || n > 9) return;
    char *p = fresh(n); memset(p, 0, 8); if (n == 9) assert(!p[8]); free(p);
}
void bad_copy_shares(void) { struct node *x = three(0), *y = fresh(sizeof *y); *y = *x; churn(); drop(x); drop(y); }
void bad_copy_skips_a_cell(void) { struct node *x = three(0); churn(); *x = *x->next; drop(x); }
void bad_copy_to_stack(void) { struct node *x = three(0); churn(); struct node copy = *x; drop(x); copy.next->key = 0; }
void bad_copy_half_a_link(void) { struct node *x = three(0), *y; memcpy(&y, &x, 4); churn(); drop(y); }
void bad_copy_from_short(void) { struct node *x = fresh(sizeof *x), *y = fresh(8); memcpy(x, y, sizeof *x); free(x); free(y); }
void bad_copy_overlaps(void) { long *p = fresh(32); memcpy((struct node *)p, p + 1, sizeof(struct node)); free(p); }
void bad_copy_of_unwritten(void) { struct node *x = push(NULL, 0), *y = fresh(sizeof *y); *x = *y; free(y); churn(); drop(x); }
void bad_copy_unwritten_to_zeroed(void) { struct node *y = fresh(sizeof *y); anchor = *y; free(y); churn(); free(anchor.next); }
void bad_move_shifts(void) { int a[4] = {1, 2, 3, 4}; memmove(a + 1, a, 12); churn(); assert(a[2] == 3); }
void bad_realloc_stale(void) { struct node *x = three(0), *y = realloc(x->next, 32); if (!y) abort(); churn(); drop(x); }
void bad_realloc_fails(void) { char *p = fresh(8); churn(); p = realloc(p, 16); free(p); }
void bad_realloc_shrinks(void) { struct node *x = realloc(push(NULL, 0), 8); if (!x) abort(); x->key = 0; free(x); }
void bad_realloc_interior(void) { char *p = fresh(8); free(realloc(p + 1, 16)); }
void bad_string_too_long(void) { char *p = fresh(3); strcpy(p, "abc"); free(p); }
void bad_literal_sign(void) { const char *s = "\xff"; churn(); assert(s[0] > 0); }
void bad_literal_written(void) { char *s = "abc"; churn(); s[0] = 0; }
void bad_literal_end(void) { const char *s = "abc"; churn(); anchor.key = s[4]; }

/* The stack and the globals */
static int *dangling(void) { int local = 0; int *p = &local; churn(); return p; }
static void lend(struct node *x) { struct node local = {NULL, 0}; x->next = &local; churn(); }
static char *scratch(void) { char *p = alloca(4); churn(); return p; }
static void keep_on_stack(void) { struct node local; local.next = three(0); churn(); }
void bad_returned_local(void) { *dangling() = 1; }
void bad_local_in_list(void) { struct node *x = push(NULL, 0); lend(x); x = push(push(x, 0), 0); churn(); EACH(p, x) p->key = 1; spare = x; }
void bad_scope_ends(void) { int *p; { int local; p = &local; churn(); } *p = 1; }
void bad_scope_in_loop(void) { int *p = NULL; while (ANY) { int local = 0; if (p) *p = 1; p = &local; } }
void bad_alloca_ends(void) { *scratch() = 0; }
void bad_frees_local_tail(void) { struct node tail = {NULL, 0}, *x = &tail; while (ANY) x = push(x, 0); drop(x); }
void bad_frees_global_tail(void) { struct node *x = &anchor; while (ANY) x = push(x, 0); drop(x); }
void bad_leak_with_frame(void) { keep_on_stack(); }
void bad_global_dangles(void) { spare = three(0); drop(spare); churn(); spare->key = 1; }
void bad_global_overwritten(void) { spare = three(0); churn(); spare = spare->next; }
void bad_variable_length(void) { unsigned n = __VERIFIER_nondet_uint(); if (n && n < 4) { int a[n]; churn(); a[1] = 0; } }
void bad_through_address(void) { struct node *x = three(0), **at = &x; while (*at) at = &(*at)->next; drop(x); *at = NULL; }

/* Integers */
void bad_counter_wraps(void) { unsigned char n = 1; while (ANY) n++; assert(n); }
void bad_counter_turns_negative(void) { signed char n = 0; while (ANY) n++; assert(n >= 0); }
void bad_counter_far(void) { int n = 0; while (ANY) n += 3; assert(n != 30); }
void bad_counter_down(void) { unsigned n = 5; while (ANY) n--; assert(n <= 5); }
void bad_counter_in_cells(void) { struct node *x = NULL; for (int n = 0; ANY; n++) x = push(x, n); EACH(p, x) assert(p->key != 7); drop(x); }
void bad_sum_wraps(void) { int n = ANY; if (n > 0) assert(n + 1 > 0); }
void bad_negation_wraps(void) { int n = ANY; if (n < 0) assert(-n > 0); }
void bad_truncation(void) { int n = ANY; if (n) assert((char)n); }
void bad_sign_extension(void) { int n = -1; churn(); assert((unsigned long)n == UINT_MAX); }
void bad_mixed_signs(void) { int n = -1; unsigned one = 1; churn(); assert(n < one); }
void bad_quotient(void) { int n = -7, two = 2; churn(); assert(n / two != -3); }
void bad_remainder(void) { int n = -7, three = 3; churn(); assert(n % three != -1); }
void bad_shift(void) { int n = -8; churn(); assert(n >> 1 > 0); }
void bad_shift_count(void) { int n = 0; while (ANY) n += 16; anchor.key = 1 << n; }
void bad_bits(void) { int a = !ANY, b = !ANY; churn(); assert((a | b) == (a & b)); }
void bad_division(void) { struct node *x = list(1); if (x && x->next) x->next->key = 0; EACH(p, x) anchor.key = 1 / p->key; drop(x); }
void bad_wide(void) { unsigned __int128 n = 1; churn(); n <<= 100; churn(); assert(n <= ULONG_MAX); }
void bad_two_inputs(void) { int a = 0, b = 0; while (ANY) { b = a; a = ANY; } assert(a == b); }
void bad_keys_differ(void) { struct node *x = NULL; while (ANY) x = push(x, ANY); EACH(p, x) if (p->next) assert(p->key == p->next->key); drop(x); }
void bad_size_wraps(void) { unsigned char n = 255; n++; char *p = fresh(n); *p = 0; free(p); }

/* Function pointers and calls */
static void nothing(void *p) {}
static void a_name_that_is_so_long_that_its_first_sixty_letters_do_not_tell_it_from_another(void *p) {}
static void a_name_that_is_so_long_that_its_first_sixty_letters_do_not_tell_it_from_its_twin(void *p) { free(p); }
static int first_of(int count, ...) { va_list rest; va_start(rest, count); int n = va_arg(rest, int); va_end(rest); return n; }
static int no_result(int n) { if (n) return 1; }
static struct node by_value(struct node n) { free(n.next); return n; }
static void drop_deep(struct node *x) { if (x) { free(x); drop_deep(x->next); } }
static char narrow(char c) { return c; }
void bad_either_function(void) { void (*f)(void *) = ANY ? nothing : drop; struct node *x = three(0); f(x); drop(x); }
void bad_null_function(void) { void (*f)(void *) = NULL; while (ANY) f = nothing; f(NULL); }
void bad_functions_in_cells(void) {
    struct action *x = NULL;
    while (ANY) { struct action *n = fresh(sizeof *n); n->next = x; n->run = x && x->next ? free : nothing; x = n; }
    for (struct action *p = x; p; p = p->next) p->run(p);
    drop(x);
}
void bad_long_names(void) {
    void (*f)(void *) = a_name_that_is_so_long_that_its_first_sixty_letters_do_not_tell_it_from_another;
    assert(f == a_name_that_is_so_long_that_its_first_sixty_letters_do_not_tell_it_from_its_twin);
}
void bad_data_called(void) { void (*f)(void *) = (void (*)(void *))&anchor; f(NULL); }
void bad_function_freed(void) { free((void *)nothing); }
void bad_varargs(void) { assert(first_of(1, 2) == 3); }
void bad_no_result(void) { assert(no_result(0) == 1); }
void bad_no_body(void) { struct node *x = three(0); elsewhere(x); drop(x); }
void bad_too_few_arguments(void) { ((void (*)(void))nothing)(); assert(0); }
void bad_assembly(void) { struct node *x = three(0); __asm__("inc %0" : "+r"(x)); drop(x); }
void bad_struct_by_value(void) { struct node n = {push(NULL, 0), 0}; free(by_value(n).next); }
void bad_recursion(void) { drop_deep(list(0)); }
void bad_argument_narrowed(void) { assert(((int (*)(int))narrow)(256) == 256); }

/* Allocation, and what was never written */
void bad_malloc_fails(void) { struct node *x = NULL; while (ANY) { struct node *n = malloc(sizeof *n); n->next = x; x = n; } drop(x); }
void bad_failure_leaks(void) { struct node *x = list(0), *n = malloc(sizeof *n); if (n) { n->next = x; drop(n); } }
void bad_address_reused(void) { char *p = fresh(1); free(p); churn(); char *q = fresh(1); churn(); assert(p != q); free(q); }
void bad_address_reused_in_list(void) { struct node *old = push(NULL, 0); free(old); struct node *x = list(0); EACH(p, x) assert(p != old); drop(x); }
void bad_address_reused_twice(void) { char *p = fresh(1); free(p); char *q = fresh(1); free(q); churn(); assert(p != q); }
void bad_freed_is_not_null(void) { char *p = fresh(1); free(p); churn(); if (p) free(p); }
void bad_unwritten_variable(void) { struct node *x; while (ANY) x = NULL; free(x); }
void bad_unwritten_link(void) { struct node *x = fresh(sizeof *x); while (ANY) x = push(x, 0); drop(x); }
void bad_unwritten_key(void) {
    struct node *x = list(0), *n = fresh(sizeof *n);
    n->next = x; x = push(push(n, 0), 0); n = NULL; churn();
    EACH(p, x) assert(!p->key);
    drop(x);
}
void bad_unwritten_again(void) { for (int first = 1; ANY; first = 0) { struct node *x; if (first) x = NULL; free(x); } }
void bad_dangling_data(void) {
    struct holder *x = NULL;
    while (ANY) { struct holder *n = fresh(sizeof *n); n->next = x; n->data = fresh(4); x = n; if (ANY) free(n->data); }
    for (struct holder *p = x; p; p = p->next) free(p->data);
    drop(x);
}
void bad_shared_data(void) {
    struct holder *x = NULL;
    while (ANY) { struct holder *n = fresh(sizeof *n); n->next = x; n->data = x && ANY ? x->data : fresh(4); x = n; }
    for (struct holder *p = x; p; p = p->next) free(p->data);
    drop(x);
}

/* Leaks */
void bad_leak_at_end(void) { struct node *x = three(0); churn(); }
void bad_leak_before_exit(void) { struct node *x = three(0); x->next = NULL; exit(0); }
void bad_leak_before_abort(void) { list(0); abort(); }
void bad_leak_before_spinning(void) { struct node *x = three(0); x = x->next; for (;;) {} }
void bad_leak_of_ring(void) { struct node *x = three(0), *p = x; while (p->next) p = p->next; p->next = x; x = p = NULL; exit(0); }
void bad_leak_behind_freed(void) { struct node *x = three(0); churn(); free(x); exit(0); }
void bad_leak_of_front(void) { spare = three(0); while (spare->next) spare = spare->next; }
void bad_leak_of_data(void) {
    struct holder *x = NULL;
    while (ANY) { struct holder *n = fresh(sizeof *n); n->next = x; n->data = fresh(4); x = n; }
    drop(x);
}
void bad_leak_of_twin(void) {
    struct twin *x = twins(), *last = x;
    if (!x || !x->next) exit(0);
    x->next->prev = NULL;
    while (last->next) last = last->next;
    x = NULL; exit(0);
}
void bad_stale_back_link(void) { struct twin *x = twins(); if (x && x->next) { struct twin *n = x->next; free(x); x = n; churn(); x->prev->next = NULL; } drop(x); }

/* Arrays */
void bad_index(void) { int a[4]; for (int i = 0; i <= 4; i++) a[i] = 0; }
void bad_any_index(void) { int a[4], i = ANY; if (i < 4) a[i] = 0; }
void bad_any_index_overwrites(void) { int a[2] = {0, 0}; a[!ANY] = 1; churn(); assert(!a[0]); }
void bad_cursor(void) { char *p = fresh(8), *q = p; while (ANY) q++; *q = 0; free(p); }
void bad_array_of_lists(void) { struct node *a[3]; for (int i = 0; i < 3; i++) a[i] = list(0); for (int i = 0; i < 2; i++) drop(a[i]); }
void bad_index_reaches_link(void) { struct node *x = three(0); ((int *)x->next)[ANY & 3] = 0; churn(); drop(x); }
