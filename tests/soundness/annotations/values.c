/* Structs, sets, lists and strings in terms, and the contracts of statements. */
#include <string.h>
struct point { int x, y; };
extern int level;
/*@ predicate above(struct point a, struct point b) = a.y > b.y;
    logic struct point flat(struct point p) = { p \with .y = 0 }; */

/*@ requires \valid(p) && p->y < 9; ensures above(*p, \old(*p)) && flat(*p) == flat(\old(*p)); */
void rise_ok(struct point *p) { p->y++; }

/*@ requires \valid(p) && p->x < 9; ensures \let q = \old(*p); flat(*p) == flat(q); */
void shift_bad(struct point *p) { p->x++; }

/*@ requires \valid(a + (0 .. n - 1)) && \valid(v) && \separated(v, &a[0 .. n - 1].x) && n > 0;
    ensures a[n - 1].x == \old(a[n - 1].x); */
void fields_apart_ok(struct point *a, int n, int *v) { *v = 0; }

/*@ requires n > 1 && \valid(rows + (0 .. n - 1)) && \valid(rows[0 .. n - 1] + (0 .. 2)) && \valid(v);
    requires \separated(v, { rows[i] + (0 .. 2) | integer i; 0 <= i < n });
    ensures \result == \old(rows[1][2]); */
int rows_ok(int **rows, int n, int *v) { int *row = rows[1]; *v = 0; return row[2]; }

/*@ requires n > 1 && \valid(rows + (0 .. n - 1)) && \valid(rows[0 .. n - 1] + (0 .. 2)); */
int rows_bad(int **rows, int n) { return rows[1][3]; }

/*@ ensures \length([| a, b |] ^ [| a |]) == 3 && \nth(\Cons(a, [| b |]), 1) == b;
    ensures ([| a |] ^ [| b |]) == [| a, b |] && [| a |] != \Nil; */
void list_ok(int a, int b) {}

/*@ ensures [| a, b |] == [| b, a |]; */
void list_unknown(int a, int b) {}

/*@ ensures \result == ('\x41' + '\101' + '\e' + '\377'); */
int escapes_ok(void) { return 65 + 65 + 27 + (char)255; }

/*@ assigns level; ensures level == 3; */
void external_ok(void) { level = 3; }

/*@ ensures level == 0; */
void external_bad(void) {}

/*@ requires valid_read_string(s); assigns \nothing; ensures \result == strlen(s); */
size_t length_ok(const char *s) {
    size_t n = 0;
    /*@ loop invariant 0 <= n <= strlen(s); loop variant strlen(s) - n; */
    while (s[n]) n++;
    return n;
}

/*@ requires valid_read_string(s); */
char second_bad(const char *s) { return s[1]; }

/*@ requires valid_read_string(s) && strlen(s) < 8; ensures \result == strlen(s); */
size_t library_ok(const char *s) { char copy[8]; strcpy(copy, s); return strlen(copy); }

/*@ requires valid_read_string(s) && strlen(s) <= 1; */
void library_bad(const char *s) { char copy[1]; strcpy(copy, s); }

/*@ requires 0 <= x < 9 && \valid(p); */
void statement_ok(int x, int *p) {
    /*@ requires x >= 0; assigns x, *p; ensures x == \old(x) + 1; behavior zero: assumes x == 0; ensures x == 1; */
    { int step = 1; x += step; *p = x; }
}

/*@ requires 0 <= x < 9; */
void statement_ensures_bad(int x) { /*@ ensures x == \old(x); */ x++; }

/*@ requires 0 <= x < 9; */
void statement_requires_bad(int x) { /*@ requires x > 0; */ x++; }

/*@ requires \valid(p); */
void statement_frame_bad(int *p) { /*@ assigns \nothing; */ *p = 1; }

/*@ requires 0 <= x < 9; */
int statement_variable_bad(int x) { /*@ assigns \nothing; */ x++; return x; }

/*@ predicate lower(struct point a, struct point b) = a.x > b.x; */
void order_ok(struct point p) { /*@ loop variant p for lower; */ while (p.x > 0) p.x--; }

/*@ requires x > 0; assigns \nothing; */ void positive(int x);
void every_input_bad(int x) { positive(0); }
void some_input_unknown(int x) { positive(x); }

/*@ logic integer run(char *s) = *s == 0 ? 0 : 1 + run(s + 1);
    logic integer stuck(char *s) = *s == 0 ? 0 : 1 + stuck(s); */

/*@ requires s[0] != 0 && s[1] == 0; ensures run(s) == 1; */
void chain_ok(char *s) {}

/*@ requires *s == 1; ensures stuck(s) == 7; */
void cycle_unknown(char *s) {}

/*@ requires \valid_read(s); ensures \separated(s + (..), p) ==> \separated(s + 9 + (..), p); */
void open_range_ok(char *s, int *p) {}
