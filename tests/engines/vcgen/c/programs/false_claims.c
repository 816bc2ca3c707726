// Each function whose name ends in `_wrong` breaks a clause or has a fault. The others are right.
#include <stdlib.h>
#include <string.h>
struct n { struct n *next; int v; };
union u { int i; unsigned char b[4]; };
int g;
/*@ requires \valid(p); assigns p->b[0]; */
void set_byte_ok(union u *p) { p->b[0] = 1; }

/*@ requires \valid(p); assigns p->b[0]; */
void union_frame_wrong(union u *p) { p->i = 1; }

/*@ requires \valid(p); ensures \result == 0; */
int union_after_callee_wrong(union u *p) { p->i = 0; set_byte_ok(p); return p->i; }

/*@ requires \valid(p); assigns *p; */
void set_int_ok(int *p) { *p = 77; }

/*@ ensures \result == 0; */
int member_passed_on_wrong(void) { union u x; x.b[0] = 0; set_int_ok(&x.i); return x.b[0]; }

/*@ requires \valid(p); */
void poke_ok(int *p) { *(char *)p = 1; }

/*@ ensures \result == 0; */
int cast_without_assigns_wrong(void) { int x = 0; poke_ok(&x); return x; }

/*@ requires \valid(p); assigns \nothing; ensures \result == (void *)p; */
void *untyped_ok(int *p) { return p; }

/*@ ensures \result == 0; */
int through_void_wrong(void) { int x = 0; *(char *)untyped_ok(&x) = 1; return x; }

/*@ requires \valid(p); assigns \nothing; ensures \result == (char *)p; */
char *as_bytes_ok(int *p) { return (char *)p; }

/*@ ensures \result == 0; */
int cast_in_result_wrong(void) { int x = 0; *as_bytes_ok(&x) = 1; return x; }

/*@ requires \valid(p) && n > 0; ensures *p == 0; */
void cast_in_loop_wrong(int *p, int n) { *p = 0; /*@ loop invariant 0 <= i; */ for (int i = 0; i < n; i++) *(char *)p = 1; }

/*@ ensures \result == 0; */
int part_copied_wrong(void) { int x = 0, y = 5; memcpy(&x, &y, 2); return x; }

/*@ ensures \result == 0; */
int pointer_filled_wrong(void) { struct n a = {0, 0}, *p = &a; memset(&p, 1, 1); return p->v; }

/*@ ensures \result == 0; */
int block_of_two_types_wrong(void) { void *v = malloc(4); if (!v) return 0; int *a = v; char *c = v; *a = 0; *c = 1; int r = *a; free(v); return r; }

/*@ ensures \result == 0; */
int new_block_read_wrong(void) { int *a = malloc(4); if (!a) return 0; int r = *a; free(a); return r; }

/*@ ensures \true; */
void variable_freed_wrong(void) { int x; free(&x); }

/*@ ensures \true; */
void middle_freed_wrong(void) { char *p = malloc(4); if (p) free(p + 1); }

/*@ requires n > 0; */
void leak_in_loop_wrong(int n) { /*@ loop invariant 0 <= i; */ for (int i = 0; i < n; i++) malloc(1); }

/*@ ensures \true; */
struct n *holder_overwritten_wrong(void) { struct n *a = malloc(sizeof *a); if (!a) return 0; a->next = malloc(sizeof *a); a->next = 0; return a; }

/*@ assigns \nothing; ensures \result != \null ==> \valid(\result) && \freeable(\result); */
struct n *two_nodes_ok(void) { struct n *a = malloc(sizeof *a); if (!a) return 0; a->next = malloc(sizeof *a); return a; }

/*@ ensures \true; */
void only_head_freed_wrong(void) { free(two_nodes_ok()); }

/*@ ensures \true; */
struct n *tail_cut_off_wrong(void) { struct n *a = two_nodes_ok(); if (a) a->next = 0; return a; }

/*@ requires \valid(p) && \freeable(p); frees p; assigns \nothing; */
void release_ok(int *p) { free(p); }

/*@ requires \valid(p) && \freeable(p) && \valid(q); frees p; */
void alias_freed_wrong(int *p, int *q) { release_ok(p); *q = 1; }

/*@ requires \valid(p) && \freeable(p); assigns \nothing; */
void release_unlisted_ok(int *p) { release_ok(p); }

/*@ requires \valid(p) && \freeable(p); */
void freed_two_calls_down_wrong(int *p) { release_unlisted_ok(p); *p = 1; }

/*@ requires \valid(p) && \freeable(p) && n > 1; */
void freed_in_loop_wrong(int *p, int n) { /*@ loop invariant 0 <= i; */ for (int i = 0; i < n; i++) { *p = 1; free(p); } }

/*@ ensures \result == 0; */
int size_wraps_wrong(unsigned long n) { int *p = malloc(n * 4); if (!p) return 0; if (n > 1) p[1] = 0; free(p); return 0; }

/*@ requires \valid(o); */
void output_overwritten_wrong(struct n **o) { struct n *l; *o = malloc(8); *o = 0; }

/*@ ensures \true; */
void held_by_a_variable_wrong(void) { struct n a; a.next = malloc(sizeof a); }

/*@ requires \valid(p); */
void copy_unwritten_ok(struct n *p) { struct n q; *p = q; }

/*@ ensures \true; */
void uninitialised_by_callee_wrong(void) { struct n a = {0, 0}; copy_unwritten_ok(&a); /*@ assert \initialized(&a.v); */ }

/*@ ensures \true; */
void one_byte_written_wrong(void) { int x; *(char *)&x = 1; /*@ assert \initialized(&x); */ }

/*@ ensures \true; */
void written_in_earlier_turn_wrong(int n) { /*@ loop invariant 0 <= i <= 2; */ for (int i = 0; i < 2; i++) { int x; if (i == 0) x = 1; /*@ assert \initialized(&x); */ } }

/*@ ensures \result == 1; */
int functions_equal_wrong(int (*f)(void), int (*h)(void)) { return f == h; }

/*@ requires \valid(a + (0..3)); assigns a[0..1]; */
void statement_frame_wrong(int *a) { /*@ assigns a[0]; */ a[1] = 0; }

/*@ ensures \true; */
int statement_branch_wrong(int x) { /*@ ensures x == 1; */ if (x) x = 1; return x; }

/*@ ensures \true; */
int statement_loop_wrong(int x) { /*@ ensures \false; */ while (x > 0) x--; return x; }

/*@ ensures \true; */
int statement_return_wrong(int x) { /*@ requires x > 0; */ return x; }

/*@ ensures \true; */
int statement_left_wrong(int x) { /*@ assigns \nothing; */ { g = 1; return x; } }

/*@ ensures \true; */
int statement_and_loop_wrong(int x) { /*@ ensures \false; */ /*@ loop invariant \true; */ while (x > 0) x--; return x; }

/*@ ensures \true; */
void statement_missing_wrong(int x) { x = 0; /*@ ensures \false; */ }

/*@ ensures \true; */
void statement_in_branch_wrong(int x) { if (x) /*@ ensures x == 5; */ x = 0; }

/*@ ensures \true; */
void statement_at_case_wrong(int x) { switch (x) { /*@ ensures \false; */ case 1: x = 0; } }

/*@ ensures \true; */
void behind_loop_hint_wrong(int x) { /*@ loop unroll 3; loop invariant x > 0; */ while (x) x = 0; }

/*@ ensures \true; */
void behind_hint_wrong(int x) { /*@ split x; assert x > 0; */ }

/*@ ensures \true; */
void behind_unread_wrong(int x) { /*@ assert x > 0.5; assert \let y = x; y > 0; */ }

/*@ requires \forall integer i; i > 0.5; ensures \result == 1; */
int unread_requires_wrong(void) { return 0; }

/*@ ensures \length(\Nil) == 1 || \nth(\Cons(1, \Nil), 1) == 0; */
void beyond_list_wrong(void) {}

/*@ requires valid_string(s) && strlen(s) > 1; ensures strlen(s) == \old(strlen(s)); */
void string_cut_wrong(char *s) { s[1] = 0; }

/*@ requires valid_string(s) && strlen(s) > 1; ensures strlen(s) == 1; */
void string_cut_ok(char *s) { s[1] = 0; }

/*@ requires valid_string(s) && strlen(s) > 1; ensures strlen(s + 1) == strlen(s) - 1 && valid_string(s + 1); */
void string_tail_ok(char *s) {}

/*@ ensures \result == 3; */
int literal_length_ok(void) { return strlen("abc"); }

/*@ ensures \true; */
void null_called_wrong(int x) { int (*f)(void) = 0; /*@ calls unread_requires_wrong; */ if (x) f(); }

/*@ assigns \nothing; frees 0.5 > 0 ? p : p; */
void frees_what_is_unread(int *p);

/*@ requires \valid(p); */
void unread_frees_wrong(int *p) { frees_what_is_unread(p); *p = 1; }

/*@ allocates \result; assigns \nothing; ensures \result == \null || (\fresh(\result, 4) && *\result == v); */
int *make_ok(int v) { int *p = malloc(4); if (p) *p = v; return p; }

/*@ requires \forall int *p; *p >= 0; ensures \result == \null; */
int *new_block_foretold_wrong(void) { return make_ok(-1); }

/*@ requires \valid(p); ensures *p == \old(*p); */
int *older_block_kept_ok(int *p) { return make_ok(-1); }

struct m { int v; struct m *next; };

/*@ assigns \nothing; ensures \result != \null ==> \freeable(\result); */
int *first_member_ok(void) { struct m *a = malloc(sizeof *a); if (!a) return 0; a->next = malloc(8); return &a->v; }

/*@ ensures \true; */
void freed_by_its_member_wrong(void) { free(first_member_ok()); }

/*@ requires \valid(p) && !\initialized((char *)p); ensures !\initialized((char *)p); */
void byte_stays_unwritten_wrong(int *p) { *p = 1; }

/*@ requires \valid(p) && !\initialized(p); ensures !\initialized(p); */
void written_by_bytes_wrong(int *p) { char *c = (char *)p; c[0] = c[1] = c[2] = c[3] = 1; }

/*@ ensures \true; */
void statement_continued_wrong(int c) { for (;;) { int k = 0; /*@ assigns c; */ { k = 1; if (c) { c = 0; continue; } } return; } }

/*@ ensures \true; */
void statement_in_loop_ok(int c) { /*@ loop invariant \true; */ while (c > 0) { /*@ assigns c; */ c--; } }

/*@ requires \valid(a) && \valid(b); ensures \old(strlen(a) >= 0 || strlen(b) >= 0 || strcmp(a, b) == 0); */
void order_without_an_end_wrong(char *a, char *b) { *a = *b = 0; /*@ assert strlen(a) == 0 && strlen(b) == 0; assert strcmp(a, b) == 0; */ }

/*@ ensures \result != 0; */
int literals_differ_ok(void) { return strcmp("ab", "ac"); }

/*@ ensures \nth([| c, 300 |], 1) == 300; */
void mixed_list_ok(char c) {}
