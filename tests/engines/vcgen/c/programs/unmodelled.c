// Each function whose name ends in `_wrong` breaks its contract or has a fault, by way of a construct that
// vcgen does not model, or models only in part.
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int g;
extern const int elsewhere;
union overlay { int whole; unsigned char bytes[4]; };
struct flags { unsigned low : 3; };

/*@ requires \valid(p); assigns \nothing; */ void release(int *p) { free(p); }
/*@ requires \valid(p); */ void freed_by_callee_wrong(int *p) { release(p); *p = 1; }

/*@ requires \true; */ void run(void (*f)(void)) { f(); }
/*@ ensures g == \old(g); */ void callback_in_callee_wrong(void (*f)(void)) { run(f); }

/*@ requires \true; */ void assembly(void) { __asm__("incl g"); }
/*@ ensures g == \old(g); */ void assembly_in_callee_wrong(void) { assembly(); }

/*@ requires \true; */ void poke(void *v) { char *c = v; *c = 2; }
/*@ ensures \result == 1; */ int cast_in_callee_wrong(void) { int x = 1; poke(&x); return x; }

/*@ ensures \result == 1; */ int cast_wrong(void) { int x = 1; *(char *)&x = 2; return x; }
/*@ ensures \result == 1; */ int part_wrong(void) { int x = 1; memset(&x, 2, 1); return x; }
/*@ ensures \result == 1; */ int pun_wrong(void) { int x = 1; unsigned y = 2; memcpy(&x, &y, 4); return x; }
/*@ ensures \result == 1; */
int union_wrong(void) { union overlay u; u.whole = 1; u.bytes[0] = 2; return u.whole; }
/*@ ensures \result == 9; */ int bit_field_wrong(void) { struct flags f; f.low = 9; return f.low; }
/*@ ensures \result == x; */ int float_wrong(int x) { float f = x; return f; }
/*@ ensures \result == 0; */ int address_wrong(char *p) { return (long)p % 2; }
/*@ ensures \result == 0; */ int constant_wrong(void) { return elsewhere; }
/*@ ensures \result == 0; */ int leak_wrong(void) { malloc(4); return 0; }
/*@ ensures \result == 0; */
int variadic_wrong(int n, ...) { va_list l; va_start(l, n); int r = va_arg(l, int); va_end(l); return r; }
/*@ ensures \result == 0; */ int computed_wrong(void) { void *l = &&two; goto *l; return 0; two: return 1; }
/*@ ensures \result == 0; */
int jump_wrong(int n) { int r = 0; switch (n) { case 0: while (r < 0) { case 1: r = 1; } } return r; }
