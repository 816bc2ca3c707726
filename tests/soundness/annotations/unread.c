/* A clause or a definition that is not modelled costs what uses it, and nothing else. */
/*@ logic real half(real x) = x / 2;
    predicate tiny(integer x) = x < 0.5;
    type colour = Red | Green;
    predicate any<A>(A x) = \true;
    predicate small(integer x) = x < 5;
    axiomatic Partly { logic integer f{L}(integer x); axiom odd{L}: f(0) > 0.5; }
*/
int g;
extern const int elsewhere;

/*@ requires small(x); ensures \result < 6; */
int beside_ok(int x) { return x; }

/*@ ensures \result == 2; */
int beside_bad(void) { return 1; }

/*@ requires tiny(x); ensures \result == x; */
int requires_unused_ok(int x) { return x; }

/*@ requires tiny(x); ensures \result < 1; */
int requires_needed_unknown(int x) { return x; }

/*@ requires \valid(p) && half(1) > 0; */
void requires_hides_a_fault_unknown(int *p) { *p = 1; }

/*@ ensures \true; */
int call_unknown(void) { return requires_unused_ok(7); }

/*@ ensures any(x); ensures \result == x; */
int ensures_unknown(int x) { return x; }

/*@ ensures Red != Green; ensures \result == 1; */
int other_clause_bad(int x) { return x; }

/*@ behavior a: assumes tiny(x); ensures \result == 0; */
int assumes_unknown(int x) { return x > 0; }

/*@ behavior a: assumes tiny(x); ensures \result == x; */
int assumes_unused_ok(int x) { return x; }

/*@ assigns { p[i] | integer i; 0 <= i < 1 }; */
void scribble(int *p);

/*@ ensures g == \old(g); */
void frame_unknown(int *p) { scribble(p); }

/*@ ensures \result == elsewhere; */
int undefined_constant_unknown(void) { return 0; }

/*@ ensures f(0) == \old(f(0)); */
void footprint_unknown(void) { g = 1; }

/*@ ensures \result == 0; */
int assertion_unknown(void) { /*@ assert \typeof(g) <: \type(int); */ return 0; }

/*@ ensures \result == 0; */
int admitted_unknown(int x) { /*@ admit x < 0.5 && x > -0.5; */ return x; }

/*@ ensures \result == 3; */
int loop_frame_unknown(void) {
    int i = 0;
    /*@ loop invariant 0 <= i <= 3; loop assigns i, { g | integer k; k > 0 }; */
    while (i < 3) i++;
    return i;
}
