/* Ghost functions, loops and parameters, and annotations in macros. */
/*@ logic integer twice(integer n) = n <= 0 ? 0 : twice(n - 1) + 2; */
int total;
//@ ghost int seen;

/*@ ghost
  /@ assigns \nothing;
   @ ensures twice(n) == 2 * n; @/
  void by_a_loop_ok(unsigned n) {
      /@ loop invariant 0 <= i <= n && twice(i) == 2 * i; loop variant n - i; @/
      for (unsigned i = 0; i < n; i++) { if (i == n) break; }
  }

  /@ decreases n; assigns \nothing; ensures twice(n) == 2 * n; @/
  void by_recursion_ok(unsigned n) { if (n > 0) by_recursion_ok(n - 1); }

  /@ assigns \nothing; ensures \false; @/
  void endless_bad(unsigned n) { endless_bad(n); }

  /@ ensures total == 1; @/
  void writes_unknown(void) { total = 1; }

  /@ ensures *p == 1; @/
  void writes_without_a_body(int *p);
*/

/*@ requires n < 1000; ensures \result == twice(n); */
unsigned lemma_ok(unsigned n) { /*@ ghost by_a_loop_ok(n); */ return 2 * n; }

/*@ ensures \false; */
void after_endless_unknown(void) { /*@ ghost endless_bad(1); */ }

/*@ ensures total == 1; */
void after_a_write_unknown(void) { /*@ ghost writes_unknown(); */ }

/*@ requires \valid(p); ensures *p == 1; */
void after_a_missing_body_unknown(int *p) { /*@ ghost writes_without_a_body(p); */ }

/*@ ensures \false; */
void variant_bad(void) { /*@ ghost /@ loop variant 1; @/ while (1) {} */ }

/*@ ensures \result == 0; */
int leaves_a_real_loop_unknown(void) { while (1) { /*@ ghost break; */ } return 0; }

/*@ requires n <= room; assigns \nothing; ensures \result <= room; */
int parameter_ok(int n) /*@ ghost (int room) */ { return n; }

/*@ assigns seen; ensures seen == a + 0; */
void only_ghosts_ok(void) /*@ ghost (int a) */ { /*@ ghost seen = a; */ }

/*@ ensures \result <= 9; */
int argument_ok(void) { only_ghosts_ok() /*@ ghost (1) */; return parameter_ok(3) /*@ ghost (9) */; }

/*@ ensures \true; */
int argument_bad(void) { return parameter_ok(3) /*@ ghost (2) */; }

/*@ ensures \result == room; */
int reads_a_ghost_unknown(int n) /*@ ghost (int room) */ { return room; }

/*@ ensures x == 1 ==> \result == 2; */
int argument_writes_unknown(int x) { only_ghosts_ok() /*@ ghost (x < 5 ? x++ : 0) */; return x; }

#define POSITIVE(v) /*@ assert (v) > 0; */
#define BOTH(a, b) do { POSITIVE(a); POSITIVE(b); } while (0)
#define COUNT(n) /@ loop invariant 0 <= k <= n && twice(k) == 2 * k; \
                    loop variant n - k; @/ \
                 for (unsigned k = 0; k < n; k++);
#define BUMP(v) /*@ ghost v++; */

/*@ requires x > 1; */
void macro_ok(int x) { BOTH(x,
                            x - 1); }

/*@ requires x > 0; */
void macro_bad(int x) { BOTH(x, x - 1); }

/*@ ensures twice(m) == 2 * m; */
void ghost_macro_ok(unsigned m) { /*@ ghost COUNT(m) */ }

/*@ requires x == 0; ensures \result == 1; */
int macro_writes_unknown(int x) { BUMP(x); return x; }

/*@ ensures \result == (x > 0); */
int branch_without_braces_ok(int x) {
    if (x > 0)
        //@ ghost int kept = x;
        //@ assert kept > 0;
        return 1;
    return 0;
}

/*@ ghost
  /@ requires \valid(a); ensures *a == 1; @/
  void array_parameter_unknown(int a[1]) { a[0] = 1; }

  /@ assigns \nothing; frees p; ensures \allocable(p); @/
  void frees_without_a_body(int *p);
*/

/*@ requires \freeable(p); ensures \allocable(p); */
void ghost_frees_unknown(int *p) { /*@ ghost frees_without_a_body(p); */ }

/*@ ensures total == 1; */
void declared_again_unknown(void) { /*@ ghost { extern int total; total = 1; } */ }

/*@ ensures total == 1; */
void atomic_write_unknown(void) { /*@ ghost __atomic_store_n(&total, 1, 0); */ }

/*@ ensures total == 1; */
void write_in_a_type_unknown(void) { /*@ ghost typedef int row[total = 1]; */ }

typedef int number;

/*@ ensures \result == 1; */
int hidden_type_unknown(void) { /*@ ghost typedef char number; */ return sizeof(number); }

/*@ ensures \result == 8; */
int local_field_unknown(void) { struct t { int a; /*@ ghost int b; */ } v; return sizeof v; }

/*@ ghost typedef struct { number a[2]; } pair; pair own; */

/*@ ensures own.a[1] == 2; */
void own_types_ok(void) { /*@ ghost typedef char small; small two = 2; own.a[1] = two; */ }

#define SETS /*@ requires \valid(p); assigns *p; ensures *p == 1; */
#define NOT_NEGATIVE /*@ ensures \result >= 0; */
#define KEEPS(v) /*@ loop invariant v >= 0; */

SETS void real_without_a_body(int *p);

NOT_NEGATIVE int real_contract_in_a_macro_ok(int n) {
    int x;
    real_without_a_body(&x);
    int i = x;
    KEEPS(i) while (i < n) i++;
    return i;
}
