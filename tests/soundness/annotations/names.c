enum { K = 5 };
enum { WIDE = 0x80000000u };
struct holder { enum { INNER = 3 } kind; };
typedef int number;
struct item { int value; };
int x = 1;
#define N 1

/*@ ensures \result == N; */
int macro_then_ok(void) { return 1; }
#undef N
/*@ ensures \result == N; */
int macro_undefined_bad(int N) { return 1; }
#define N 2
/*@ ensures \result == N; */
int macro_again_ok(void) { return 2; }

#define OUTER LATER
/*@ ensures \result == OUTER; */
int macro_in_a_macro_bad(int LATER) { return 4; }
#define LATER 4

/*@ ensures \true; */
void macro_in_the_body_ok(void) {
#define STEP 1
    //@ assert STEP == 1;
#undef STEP
#define STEP 2
    //@ assert STEP == 2;
}

/*@ ensures \result == a; */
int swapped_bad(int a, int b);
int swapped_bad(int b, int a) { return a; }

/*@ requires b != 0 && a >= 0; */
int swapped_ok(int a, int b);
/*@ ensures \result == b / a; */
int swapped_ok(int b, int a) { return b / a; }

/*@ ensures \result == x; */
int global_in_the_prototype_bad(int unnamed);
int global_in_the_prototype_bad(int x) { return x; }

/*@ assigns \nothing; */
void each_frame_holds_bad(void);
/*@ assigns x; */
void each_frame_holds_bad(void) { x = x ^ 1; }

//@ assigns x;

//@ assigns *p;
/*@ requires \valid(p); */
void one_frame_in_parts_ok(int *p) { x = *p = 0; }

/*@ ensures \true; */
void enumerator_ok(void) {
    //@ assert K == 5 && INNER == 3 && WIDE > 0;
    { enum { K = 6 }; /*@ assert K == 6; */ }
    //@ assert K == 5;
    struct { enum { K = 7 } e; } s;
    //@ assert K == 7;
}

/*@ ensures \true; */
void enumerator_over_a_parameter_bad(int n) { n = 1; { enum { n = 2 }; /*@ assert n == 1; */ } }

/*@ ensures \true; */
void typedef_bad(void) { typedef unsigned char number; /*@ assert (number)300 == 300; */ }

/*@ ensures \true; */
void tag_bad(void) { struct item { char value; }; /*@ assert sizeof(struct item) == sizeof(int); */ }

/*@ ensures \true; */
void variable_over_a_typedef_ok(void) { char number = 0; /*@ assert sizeof(number) == 1; */ }

/*@ requires x == 1; */
void extern_bad(void) { int x = 2; { extern int x; /*@ assert x == 2; */ } }

/*@ requires x == 1; */
void not_yet_declared_ok(void) { /*@ assert x == 1; */ int x = 2; /*@ assert x == 2; */ }

/*@ requires x == 1; */
void loop_variable_ok(void) {
    /*@ loop invariant 5 <= x <= 6; loop variant 6 - x; */
    for (int x = 5; x < 6; x++) {}
    //@ assert x == 1;
}

/*@ requires temporal > 0; // not \list
    ensures \true; */
int overflow_is_still_checked_bad(int temporal) { return temporal + 1; }

/*@ ensures \result == \null; */
struct declared_here *tag_in_the_result_ok(void) { return 0; }
