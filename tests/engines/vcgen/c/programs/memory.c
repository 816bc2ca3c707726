#include <stdlib.h>
#include <string.h>

struct point { int x, y; };
struct buffer { int cells[4]; unsigned used; };
union number { int whole; unsigned char bytes[4]; };
int counter, table[8];

/*@ requires \valid(p) && \valid(q); assigns *p, *q; ensures *p == \old(*q) && *q == \old(*p); */
void swap_ok(int *p, int *q) { int kept = *p; *p = *q; *q = kept; }

/*@ requires \valid(p) && \valid(q); ensures *p == 1; */ // postcondition
void aliased_bad(int *p, int *q) { *p = 1; *q = 2; }

/*@ requires \valid(p) && \valid(q) && \separated(p, q); ensures *p == 1; */
void separated_ok(int *p, int *q) { *p = 1; *q = 2; }

/*@ requires \valid(s) && \valid(p); ensures s->y == 1; */
void field_aliased_weak(struct point *s, int *p) { s->y = 1; *p = 2; }

/*@ requires \valid_read(p); assigns *p; */
void read_only_weak(int *p) { *p = 0; }

/*@ requires n > 0 && \valid(a + (0 .. n - 1)); assigns \nothing; */
int past_end_bad(int *a, int n) { return a[n]; } // invalid-deref

/*@ assigns \nothing; */
int null_bad(int *p) { return *p; } // invalid-deref

/*@ requires \valid(a + (0 .. 1));
    assigns a[0]; */ // assigns
void frame_bad(int *a) { a[0] = 0; a[1] = 77; }

/*@ requires counter < 8 && 0 <= counter; assigns counter, table[counter];
    ensures counter == \old(counter) + 1 && table[\old(counter)] == v; */
void globals_ok(int v) { table[counter++] = v; }

/*@ ensures \result == 0; */ // postcondition
int globals_are_arbitrary_bad(void) { return counter; }

/*@ assigns \nothing; ensures \result == 3; */
int locals_ok(void) {
    int first = 1, second = 2, cells[3] = {0};
    swap_ok(&first, &second);
    cells[1] = first;
    return cells[0] + cells[1] + second;
}

/*@ assigns \nothing; */
int dead_variable_bad(void) {
    int *p;
    { int inner = 1; p = &inner; }
    return *p; // invalid-deref
}

/*@ assigns \nothing; ensures \result.x == p.y && \result.y == p.x; */
struct point mirror_ok(struct point p) { struct point q = {p.y, p.x}; return q; }

/*@ requires \valid(p); assigns *p; ensures *p == \old(*p); */
void twice_ok(struct point *p) { *p = mirror_ok(mirror_ok(*p)); }

/*@ requires \valid(points + (0 .. n - 1)); assigns points[0 .. n - 1].x;
    ensures \forall integer i; 0 <= i < n ==> points[i].x == points[i].y; */
void array_of_structs_ok(struct point *points, int n) {
    /*@ loop invariant 0 <= i && (i <= n || i == 0);
        loop invariant \forall integer j; 0 <= j < i ==> points[j].x == points[j].y;
        loop assigns i, points[0 .. n - 1].x; */
    for (int i = 0; i < n; i++) points[i].x = points[i].y;
}

/*@ requires \valid(b) && b->used < 4; assigns b->cells[b->used], b->used; ensures b->used <= 4; */
void inner_array_ok(struct buffer *b) { b->cells[b->used++] = 9; }

/*@ requires \valid(b) && b->used <= 4; ensures b->used == \old(b->used); */
void inner_array_bad(struct buffer *b) { b->cells[b->used] = 9; } // invalid-deref

/*@ requires \valid(to + (0 .. n - 1)) && \valid_read(from + (0 .. n - 1));
    requires \separated(to + (0 .. n - 1), from + (0 .. n - 1)) && to != \null && from != \null;
    assigns to[0 .. n - 1]; ensures \forall integer i; 0 <= i < n ==> to[i] == from[i]; */
void copies_ok(int *to, const int *from, unsigned n) { memcpy(to, from, n * sizeof(int)); }

/*@ requires a != \null && \valid(a + (0 .. n - 1)); ensures n > 0 ==> a[n - 1] == 0; */
void clears_ok(long *a, unsigned n) { memset(a, 0, n * sizeof *a); }

/*@ requires n >= 0 && \valid_read(s + (0 .. n)) && s[n] == '\0'; assigns \nothing;
    ensures 0 <= \result <= n && s[\result] == 0; */
long length_ok(const char *s, long n) {
    const char *p = s;
    /*@ loop invariant s <= p <= s + n; loop variant s + n - p; */
    while (*p) p++;
    return p - s;
}

/*@ requires \valid(p); ensures *p == \old(*p); */
void byte_of_int_unknown(int *p) { *(unsigned char *)p = 77; }

/*@ requires \valid(p); ensures *p == 0; */
void punned_unknown(int *p) { *(unsigned *)p = 0; }

/*@ requires \valid(u); ensures \result == 0; */
int union_unknown(union number *u) { u->whole = 0; return u->bytes[0]; }

/*@ assigns \nothing; */
void allocates_ok(void) { free(malloc(4)); }

/*@ requires \valid(p) && \valid(q); ensures p->x == 1; */
void whole_structs_ok(struct point *p, struct point *q) { p->x = 1; q->y = 2; }

/*@ requires x < 10; ensures \result == x + 1; */
int parameter_in_memory_ok(int x) {
    int *p = &x;
    ++*p;
    //@ assert x == \at(x, Pre) + 1;
    return x;
}

/*@ requires 0 <= i < 3 && \valid(rows + (0 .. 3)); assigns rows[0 .. 2][0 .. 1]; */
void matrix_ok(int (*rows)[4], int i) { rows[i][1] = 0; }

/*@ requires 0 <= i <= 3 && \valid(rows + (0 .. 3)); assigns rows[0 .. 2][0 .. 1]; */ // assigns
void matrix_bad(int (*rows)[4], int i) { rows[i][1] = 77; }

/*@ requires n > 0 && \valid(a + (0 .. n - 1)); assigns a[..]; */
void open_range_ok(int *a, int n) { a[n - 1] = 0; }

/*@ requires n <= 2 && \valid(a + (0 .. 1)); assigns a[0 .. 1]; */
void negative_size_bad(char *a, int n) { memset(a, 0, n); } // invalid-deref

const int limit = 10, primes[4] = {2, 3, 5};
const int *const first_prime = primes;

/*@ requires 0 <= i < 4; ensures \result < limit; */
int constants_ok(int i) { return primes[i] + *first_prime + "abc"[1] - 'b'; }

/*@ requires 0 <= i < 4; ensures \result > 0; */ // postcondition
int constants_bad(int i) { return primes[i]; }
